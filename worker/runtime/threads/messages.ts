import type { MessagePort } from 'node:worker_threads';
import type { BrokerLink } from '../../../core/cluster/link/link.js';
import {
  BadRecordError,
  FatalError,
  messageOf,
  type RegistryAccess,
  TransientError,
} from '../../../core/sdk/index.js';
import type { DeskCall } from './desk.js';
import type { Job, JobEvent } from './job.js';

/** What a task may ask of the main thread. */
export interface TaskLink extends BrokerLink {
  readonly registry: RegistryAccess['call'];
  readonly desk: DeskCall;
}

/** Opens a job on a thread. All else about that job goes over its own port. */
export interface StartMessage {
  readonly id: number;
  readonly job: Job;
  readonly port: MessagePort;
}

export interface WireError {
  readonly name: string;
  readonly message: string;
  readonly stack: string | undefined;
}

export type ToThread =
  | { readonly type: 'stop' }
  | { readonly type: 'reply'; readonly call: number; readonly result?: unknown; readonly error?: WireError };

export type FromThread =
  | {
      readonly type: 'call';
      readonly call: number;
      readonly method: keyof TaskLink;
      readonly args: unknown[];
    }
  | { readonly type: 'event'; readonly event: JobEvent }
  | { readonly type: 'done'; readonly error?: WireError };

/** The cells of the memory that a thread shares with its watchdog. */
export const PULSE = { beats: 0, runningJob: 1, crashedJob: 2, beatMs: 3, length: 4 } as const;
/** The least time between a thread's beats. Its watchdog may ask for more, since each wakes an idle thread. */
export const BEAT_MS = 200;

export function toWire(error: unknown): WireError {
  const { name = 'Error', stack = undefined } = error instanceof Error ? error : {};
  return { name, message: messageOf(error), stack };
}

/** An error's kind must survive the crossing, and its class does not. */
export function fromWire({ name, message, stack }: WireError): Error {
  const Kind = [TransientError, BadRecordError, FatalError].find((kind) => kind.name === name) ?? Error;
  return Object.assign(new Kind(message), { stack });
}
