import fs from 'node:fs';
import path from 'node:path';
import { duck } from '../../support/duckdb.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { killAndRebalance } from './kill-and-rebalance.ts';

/** Folders and cuts follow the clock, so a replay makes other files than the killed task did. */
const BY_THE_CLOCK = {
  'format.class': 'ParquetFormat',
  'partitioner.class': 'FieldAndTimeBasedPartitioner',
  'partition.field.name': 'shop',
  'partition.duration.ms': 2000,
  'path.format': "'at'=HHmmss",
  'flush.size': 40,
  'rotate.schedule.interval.ms': 1000,
};

/** A place in any store: the settings that reach it, and a way to list and read it that is not the product's. */
interface Place {
  config: Record<string, string>;
  keys(): Promise<string[]>;
  read(key: string): Promise<Buffer>;
}

export async function dataKeys({ keys }: Place): Promise<string[]> {
  return (await keys()).filter((key) => !key.includes('_headrace+'));
}

/** Copies the data files to local disk, and selects from them all. */
export async function select(place: Place, columns: string) {
  const dir = tempDir();
  const keys = await dataKeys(place);
  for (const [index, key] of keys.entries())
    fs.writeFileSync(path.join(dir, `${index}.parquet`), await place.read(key));
  return keys.length > 0 ? duck(`select ${columns} from '${dir}/*.parquet'`) : [];
}

export function killAndRebalanceIn(place: Place, connectorClass: string): Promise<void> {
  return killAndRebalance({
    config: { 'connector.class': connectorClass, ...BY_THE_CLOCK, ...place.config },
    progress: async () => (await dataKeys(place)).length,
    ids: async () => (await select(place, 'id::int as id')).map(({ id }) => id),
  });
}
