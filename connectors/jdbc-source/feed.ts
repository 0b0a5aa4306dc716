import type { SourceBatch } from '../../core/sdk/index.js';

/** One table or query on its way to its topic. A poll is `begin`, `blocker` until there is none, then `read`. */
export interface Feed {
  /** Fixes where the poll ends. */
  begin(): Promise<void>;
  /** What the poll must still wait for. */
  blocker(): Promise<string | undefined>;
  read(): AsyncIterable<SourceBatch>;
}
