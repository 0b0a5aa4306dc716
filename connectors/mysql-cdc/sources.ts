import type { Struct, StructSchema } from '../../core/sdk/index.js';
import {
  EVENT_VERSION,
  INT64,
  type Moment,
  momentOf,
  OPTIONAL_INT64,
  OPTIONAL_STRING,
  type SnapshotMark,
  sourceSchema,
  STRING,
} from '../cdc/source-block.js';
import type { TableId } from '../cdc/table.js';
import type { Place } from './binlog/event.js';
import type { Flavour } from './config.js';

/** Where in the binlog an event comes from. */
export interface Provenance extends Place {
  readonly moment: Moment;
  readonly snapshot: SnapshotMark;
  readonly serverId: number;
  readonly gtid: string | null;
  readonly thread: number | null;
  readonly query: string | null;
}

export function snapshotProvenance({ file, pos }: Place, snapshot: SnapshotMark): Provenance {
  return {
    file,
    pos,
    moment: momentOf(Date.now() * 1000),
    snapshot,
    serverId: 0,
    gtid: null,
    thread: null,
    query: null,
  };
}

/** Makes the `source` block of events. */
export class Sources {
  readonly schema: StructSchema;

  constructor(
    readonly flavour: Flavour,
    readonly prefix: string,
  ) {
    this.schema = sourceSchema(`io.debezium.connector.${flavour}.Source`, {
      table: OPTIONAL_STRING,
      server_id: INT64,
      gtid: OPTIONAL_STRING,
      file: STRING,
      pos: INT64,
      row: { type: 'int32' },
      thread: OPTIONAL_INT64,
      query: OPTIONAL_STRING,
    });
  }

  of({ namespace, name }: TableId, from: Provenance, row = 0): Struct {
    const { moment } = from;
    return {
      version: EVENT_VERSION,
      connector: this.flavour,
      name: this.prefix,
      ts_ms: moment.ms,
      snapshot: from.snapshot,
      db: namespace,
      sequence: null,
      ts_us: moment.us,
      ts_ns: moment.ns,
      table: name || null,
      server_id: from.serverId,
      gtid: from.gtid,
      file: from.file,
      pos: from.pos,
      row,
      thread: from.thread,
      query: from.query,
    };
  }
}
