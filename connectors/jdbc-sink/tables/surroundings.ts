import type { SinkContext } from '../../../core/sdk/index.js';
import type { WallClock } from '../../sql/wall-clock.js';
import type { Options } from '../config/options.js';
import type { Database } from '../database.js';
import type { Catalogue } from './ddl.js';

/** What one task's parts share. */
export interface Surroundings {
  readonly options: Options;
  readonly context: SinkContext;
  readonly database: Database;
  readonly catalogue: Catalogue;
  readonly clock: WallClock;
  /** Whether an insert takes the place of the row that has its primary key. */
  readonly replaces: boolean;
  /** Resolves once all earlier records are in the database. The connection may be used only then. */
  idle(): Promise<void>;
}
