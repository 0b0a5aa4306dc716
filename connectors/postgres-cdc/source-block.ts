import type { Struct } from '../../core/sdk/index.js';
import type { Database } from '../cdc/events.js';
import {
  EVENT_VERSION,
  type Moment,
  OPTIONAL_INT64,
  type SnapshotMark,
  sourceSchema,
  STRING,
} from '../cdc/source-block.js';
import type { TableId } from '../cdc/table.js';
import type { Settings } from './config.js';
import type { Lsn } from './lsn.js';

export const POSTGRES: Database = {
  connector: 'postgresql',
  sourceSchema: sourceSchema('io.debezium.connector.postgresql.Source', {
    schema: STRING,
    table: STRING,
    txId: OPTIONAL_INT64,
    lsn: OPTIONAL_INT64,
    xmin: OPTIONAL_INT64,
  }),
};

/** What the events of one transaction, or of one snapshot, have in common. */
export interface Origin {
  readonly time: Moment;
  readonly txId: number | null;
  /** The end of the transaction before. */
  readonly lastCommit: Lsn | null;
  readonly xmin: number | null;
}

export function sourceBlock(
  settings: Settings,
  origin: Origin,
  table: TableId,
  lsn: Lsn,
  snapshot: SnapshotMark,
): Struct {
  const { time, lastCommit } = origin;
  const isPlaced = snapshot !== 'incremental';
  return {
    version: EVENT_VERSION,
    connector: 'postgresql',
    name: settings['topic.prefix'],
    ts_ms: time.ms,
    snapshot,
    db: settings['database.dbname'],
    sequence: lastCommit === null ? `[null,"${lsn}"]` : `["${lastCommit}","${lsn}"]`,
    ts_us: time.us,
    ts_ns: time.ns,
    schema: table.namespace,
    table: table.name,
    txId: origin.txId,
    lsn: isPlaced ? lsn : null,
    xmin: origin.xmin,
  };
}
