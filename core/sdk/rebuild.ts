import type { RawConfig } from './config/spec.js';

export interface RebuildRequest {
  /** The one target that the sink writes to, as its effects name it. */
  readonly target: string;
  /** The new index. If it is missing, make it like the old one; if it is there, it must be empty, and is used as it is. */
  readonly into: string;
  /** The alias that searches use, where that is not `target` itself. */
  readonly alias?: string;
  readonly config: RawConfig;
}

/**
 * A new index that is ready to be filled. The runtime starts a task of its own with `fillConfig`, gives it the source
 * table's rows through `rewrite` and the topic's records through `write`, and verifies the result. Then it stops the
 * sink's tasks, catches up, calls `swap`, and starts them again. `close` is last, and removes nothing.
 */
export interface Rebuild {
  readonly alias: string;
  /** What the alias points to now. It is kept, to go back to. */
  readonly previous: readonly string[];
  /** The sink's whole config, changed so that everything goes to the new index and nothing to the old. */
  readonly fillConfig: RawConfig;
  /** The sink's whole config for after the swap, if it does not write through the alias. */
  readonly finalConfig?: RawConfig;
  /** Makes what was written searchable, and moves the alias in one step. */
  swap(): Promise<void>;
  close(): Promise<void>;
}
