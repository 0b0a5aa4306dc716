import { RefusedError } from '../../../core/cluster/cluster.js';
import { FatalError, TransientError } from '../../../core/sdk/index.js';

/** Calls a method of an object that the main thread lends to a job. Arguments and results are plain data. */
export type DeskCall = (method: string, args: unknown[]) => Promise<unknown>;

type Desk<T> = { readonly [Name in keyof T]: (...args: never[]) => Promise<unknown> };

/** The main thread's end. A refusal becomes one of the kinds of error that cross threads. */
export function serveDesk<T extends Desk<T>>(desk: T): DeskCall {
  return async (name, args) => {
    const method: unknown = Reflect.get(desk, name);
    if (typeof method !== 'function') throw new Error(`this job's desk has no ${name}`);
    try {
      const result: unknown = await Reflect.apply(method, desk, args);
      return result;
    } catch (error) {
      if (!(error instanceof RefusedError)) throw error;
      throw new (error.kind === 'unavailable' ? TransientError : FatalError)(error.message);
    }
  };
}

/** The job's end. */
export function remoteDesk<T extends Desk<T>>(call: DeskCall): T {
  const method =
    (_target: object, name: string | symbol) =>
    (...args: unknown[]) =>
      call(String(name), args);
  return new Proxy({}, { get: method }) as T;
}
