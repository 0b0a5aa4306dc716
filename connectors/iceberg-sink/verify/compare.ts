import { createHash } from 'node:crypto';
import {
  BadRecordError,
  type CommitRecords,
  type FileDifference,
  isStruct,
  stringifyJson,
  type Value,
} from '../../../core/sdk/index.js';
import { UnreadableFile } from '../../lake-sink/format.js';
import { storedFile } from '../../lake-sink/formats/read/stored.js';
import { readParquet } from '../../lake-sink/parquet/read/file.js';
import type { Table } from '../catalog/catalog.js';
import type { Settings } from '../config.js';
import { byTable, router } from '../routing.js';
import { Fitting } from '../schema/fitting.js';
import type { Snapshot } from '../table/metadata.js';

/** The rows that are compared in memory at once. A larger commit is read several times. */
const ROWS_PER_PASS = 500_000;
const MAX_OFFSETS = 1000;

export interface LiveFile {
  readonly location: string;
  readonly bytes: number;
  readonly rows: number;
}

interface SnapshotFiles {
  readonly table: Table;
  readonly snapshot: Snapshot;
  readonly live: readonly LiveFile[];
}

/** Rows carry no offset, so each record must find an equal row among the snapshot's, and uses it up. */
export async function compareRows(
  settings: Settings,
  { table, live, snapshot }: SnapshotFiles,
  records: CommitRecords,
): Promise<FileDifference[]> {
  const schemaId = snapshot['schema-id'] ?? table.metadata['current-schema-id'];
  const asItWas = { ...table.metadata, 'current-schema-id': schemaId };
  const fitting = new Fitting(settings, table.name, asItWas, () => undefined);
  const route = router(settings);
  const passes = Math.ceil(live.reduce((sum, { rows }) => sum + rows, 0) / ROWS_PER_PASS);
  const offsets: number[] = [];
  let absent = 0;

  for (let pass = 0; pass < passes; pass++) {
    const stored = new Map<number, number>();
    for (const file of live) {
      try {
        for await (const rows of rowsOf(table, file, fitting))
          for (const key of rows.map(digestOf))
            if (key % passes === pass) stored.set(key, (stored.get(key) ?? 0) + 1);
      } catch (error) {
        if (!(error instanceof UnreadableFile)) throw error;
        return [
          { kind: 'different', file: file.location, records: file.rows, detail: `It ${error.message}.` },
        ];
      }
    }
    for await (const batch of records()) {
      const routed = byTable(batch, route, new Map()).tables.get(table.name) ?? [];
      fitting.fit(routed).forEach((row, at) => {
        const key = row instanceof BadRecordError ? undefined : digestOf(row);
        if (key === undefined || key % passes !== pass) return;
        const left = stored.get(key) ?? 0;
        if (left > 0) stored.set(key, left - 1);
        else if (absent++ < MAX_OFFSETS) offsets.push(routed[at]?.stored.offset ?? -1);
      });
    }
  }
  if (absent === 0) return [];
  const file = (live.length === 1 && live[0]?.location) || snapshot['manifest-list'];
  const detail = `No row that snapshot ${snapshot['snapshot-id']} added to "${table.name}" equals these records.`;
  return [{ kind: 'different', file, records: absent, offsets: offsets.sort((a, b) => a - b), detail }];
}

/** The reader gives some types in another form than rows have, such as instants as text, so they are fitted too. */
async function* rowsOf({ files }: Table, { location }: LiveFile, fitting: Fitting): AsyncIterable<Value[]> {
  const { store, path } = await files.at(location);
  const source = await storedFile(store, path);
  if (!source) throw new UnreadableFile('was removed while it was being read');
  const { schema, batches } = await readParquet(source);
  for await (const values of batches) {
    const rows = fitting.fit(values.map((value) => ({ value, valueSchema: schema })));
    yield rows.map((row) => (row instanceof BadRecordError ? null : row));
  }
}

function digestOf(row: Value): number {
  return createHash('sha1').update(canonical(row)).digest().readUIntBE(0, 6);
}

/** Nothing for what holds nothing, since a snapshot's earlier rows may have been written before its column was. */
function canonical(value: Value): string {
  if (value === null) return '';
  if (Array.isArray(value)) {
    const items = value.map(canonical);
    return items.some(Boolean) ? `[${items.join()}]` : '';
  }
  if (!isStruct(value) && !(value instanceof Map)) return stringifyJson(value);
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  const members = entries.flatMap(([key, member]) => {
    const text = canonical(member);
    return text ? [`${canonical(key)}:${text}`] : [];
  });
  return members.length > 0 ? `{${members.sort().join()}}` : '';
}
