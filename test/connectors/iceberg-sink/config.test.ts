import { expect, it } from 'vitest';
import { spec } from '../../../connectors/iceberg-sink/config.ts';
import { describeProblem, parseConfig } from '../../../core/sdk/index.ts';
import { sinkOn, warehouse, withIds } from './iceberg.ts';

const BASE = {
  'iceberg.catalog.type': 'rest',
  'iceberg.catalog.uri': 'http://127.0.0.1:1',
  'iceberg.tables': 'a.b',
};

it.each([
  [{ 'iceberg.tables.upsert-mode-enabled': 'true' }, /^iceberg.tables.upsert-mode-enabled: is not supported/],
  [{ 'iceberg.tables.cdcField': 'op' }, /^iceberg.tables.cdcField: is not supported/],
  [{ 'iceberg.catalog.type': 'hive' }, /the hive catalog is not supported/],
  [
    { 'iceberg.catalog.type': '', 'iceberg.catalog.catalog-impl': 'org.apache.iceberg.aws.glue.GlueCatalog' },
    /^iceberg.catalog.catalog-impl: .*GlueCatalog/,
  ],
  [
    { 'iceberg.catalog.type': 'hadoop', 'iceberg.catalog.warehouse': 'gs://b' },
    /^iceberg.catalog.warehouse: gs:/,
  ],
  [{ 'iceberg.catalog.rest.sigv4-enabled': 'true' }, /^iceberg.catalog.rest.sigv4-enabled/],
  [
    { 'iceberg.tables.write-props.write.format.default': 'orc' },
    /write.format.default: "orc" is not supported/,
  ],
  [{ 'iceberg.tables.default-partition-by': 'a, week(at)' }, /"week\(at\)" is not a column/],
  [{ 'iceberg.tables': 'a/../b' }, /is not a table name/],
  [
    { 'iceberg.tables.dynamic-enabled': 'true', 'iceberg.tables': '' },
    /^iceberg.tables.route-field: is required/,
  ],
  [
    { 'iceberg.tables.route-field': 'k', 'iceberg.table.a.c.route-regex': 'x' },
    /^iceberg.table.a.b.route-regex: is required/,
  ],
])('refuses %j', (more, message) => {
  expect(parseConfig(spec, { ...BASE, ...more }).errors.map(describeProblem)).toEqual([
    expect.stringMatching(message),
  ]);
});

it("warns of the control topic's keys, and takes Tabular's older spellings", () => {
  const more = {
    'iceberg.control.topic': 'c',
    'iceberg.tables.write-props.write.parquet.page-size-bytes': '1',
    'iceberg.control.commitIntervalMs': '5',
    'iceberg.tables.upsertModeEnabled': 'false',
  };
  const { settings, warnings } = parseConfig(spec, { ...BASE, ...more });
  expect(settings['iceberg.control.commit.interval-ms']).toBe(5);
  expect(warnings.map(({ key }) => key)).toEqual([
    'iceberg.control.topic',
    'iceberg.tables.write-props.write.parquet.page-size-bytes',
  ]);
});

it('fails at the start for a missing table, and for one of another format version', async () => {
  const lake = warehouse();
  await expect(sinkOn({ ...lake.config, 'iceberg.tables.auto-create-enabled': 'false' })).rejects.toThrow(
    'Table "shop.orders" does not exist',
  );
  await (await sinkOn(lake.config)).commit(withIds(0, 1));
  lake.alter((metadata) => (metadata['format-version'] = 3));
  await expect(sinkOn(lake.config)).rejects.toThrow('has format version 3');
});
