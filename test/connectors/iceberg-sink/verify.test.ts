import fs from 'node:fs';
import { expect, it } from 'vitest';
import connector from '../../../connectors/iceberg-sink/index.ts';
import { parseJson, settingsFrom } from '../../../core/sdk/index.ts';
import { sinkRecord } from '../../support/task-context.ts';
import { dataFilesOf, origin, signal, sinkOn, warehouse, withIds } from './iceberg.ts';

async function differences(lake, values) {
  const destination = await connector.inspect(
    settingsFrom(connector.config, lake.config),
    { connectorName: 'test' },
    signal,
  );
  const records = values.map((value, offset) => sinkRecord(origin(), offset, { value }));
  const found = [];
  for await (const commit of destination.commits(origin())) {
    const read = async function* () {
      yield records.slice(commit.from, commit.to);
    };
    found.push(...(await destination.check(commit, read)));
  }
  await destination.close();
  return found;
}

it('finds no difference in a sound table of every type, and names the offset of a record that differs', async () => {
  const lake = warehouse();
  const sink = await sinkOn(lake.config);
  await sink.write(withIds(0, 1));
  const given = {
    uuid: 'F79C3E09-677C-4BBD-A479-3F349CB785E7',
    date: '2024-01-01',
    time: '10:00',
    timestamp: 5,
    timestamptz: '9999-01-01',
    float: 0.1,
    binary: 'AP8=',
    'fixed[2]': 'AP8=',
    'decimal(5, 2)': 1.5,
  };
  lake.alter((metadata) => {
    const added = Object.keys(given).map((type, at) => ({ id: at + 2, name: type, required: false, type }));
    metadata.schemas.push({
      type: 'struct',
      'schema-id': 1,
      fields: [...metadata.schemas[0].fields, ...added],
    });
    Object.assign(metadata, { 'current-schema-id': 1, 'last-column-id': 20 });
  });
  const values = [
    { id: 0 },
    { id: 1, tags: [], ...given },
    null,
    parseJson('{"id":"x","tags":[{"n":9007199254740993}]}'),
  ];
  await sink.write(values.slice(1, 3));
  await sink.commit(values.slice(3));
  expect(await differences(lake, values)).toEqual([]);
  expect(await differences(lake, values.with(1, { ...values[1], float: 0.2 }))).toMatchObject([
    { kind: 'different', records: 1, offsets: [1] },
  ]);
});

it('names a file that was deleted though its snapshot has expired, and one that was cut short', async () => {
  const lake = warehouse({ 'iceberg.tables.auto-create-props.headrace.history.max-snapshots': '2' });
  const sink = await sinkOn(lake.config);
  for (const at of [0, 2, 4]) await sink.commit(withIds(at, at + 2));
  const [newest, , oldest] = await dataFilesOf(lake.metadata());
  fs.rmSync(oldest);
  fs.truncateSync(newest, 10);
  expect(await differences(lake, withIds(0, 6))).toMatchObject([
    { kind: 'missing', file: `file://${oldest}`, records: 2 },
    { kind: 'different', file: `file://${newest}`, records: 2 },
  ]);
});
