import fs from 'node:fs';
import path from 'node:path';
import type { GroupOffset } from '../../../core/cluster/cluster.js';
import { codeOf, FatalError, messageOf } from '../../../core/sdk/index.js';
import type { Pair } from '../arguments.js';
import { UsageError } from '../exit.js';

const STATE_FILE = 'import.json';

/** The connectors that moved together, and how far each of their partitions is in both logs. */
export interface Move {
  readonly sources: readonly string[];
  readonly sinks: readonly string[];
  /** The next offset here that the old cluster lacks, and where the old partition ends. */
  readonly marks: readonly (GroupOffset & { readonly oldEnd: number })[];
  /** Both workers were on one Kafka cluster. */
  readonly isShared?: boolean;
  /** Set while all that is left to do is to start the connectors on that side. */
  readonly toStart?: 'ours' | 'old';
}

/** What `cutover` needs to know of an import. It holds no secret. */
export interface ImportState {
  readonly format: 1;
  readonly from: string;
  readonly workerProperties: string | undefined;
  readonly hosts: readonly Pair[];
  readonly keepsRegistry: boolean;
  readonly moves: readonly Move[];
  /** How far rollbacks have copied our partitions to the old cluster. */
  readonly returned?: readonly GroupOffset[];
  /** The originals that a cutover has stopped and not yet replaced, each with the state to give back or hand on. */
  readonly stopped: Readonly<Record<string, string>>;
}

export function membersOf({ sources, sinks }: Move): string[] {
  return [...sources, ...sinks];
}

export function findState(dir: string): ImportState | undefined {
  const file = path.join(dir, STATE_FILE);
  try {
    const state = JSON.parse(fs.readFileSync(file, 'utf8').trimStart()) as Partial<ImportState> | null;
    if (state?.format !== 1 || typeof state.from !== 'string')
      throw new Error('it is not a file that this version writes');
    return state as ImportState;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw new FatalError(
      `${file} cannot be read: ${messageOf(error)}. Run headrace import into another folder.`,
    );
  }
}

export function readState(dir: string): ImportState {
  const state = findState(dir);
  if (state) return state;
  throw new UsageError(`${dir} holds no import. Run headrace import first, or name its folder with --dir.`);
}

export function writeState(dir: string, state: ImportState): void {
  const file = path.join(dir, STATE_FILE);
  fs.writeFileSync(`${file}.tmp`, `${JSON.stringify(state, null, 2)}\n`, { flush: true });
  fs.renameSync(`${file}.tmp`, file);
}

/** A connector's name may hold anything, and a file's may not. */
export function fileNameOf(connector: string): string {
  const escaped = connector.replace(/^\.|[^\w.-]/gu, (char) =>
    Buffer.from(char).toString('hex').replace(/../g, '%$&'),
  );
  return `${escaped.slice(0, 240)}.json`;
}
