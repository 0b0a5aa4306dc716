import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import connector from '../../../connectors/lake-sink/index.ts';
import { declaredKeys, FatalError, parseConfig, settingsFrom } from '../../../core/sdk/index.ts';
import { newLake, signal } from './lake.ts';

const OURS = { 'connector.class': 'ParquetSink', 'store.url': 'file:///data/lake' };
const parse = (config) => parseConfig(connector.config, { ...OURS, ...config });

describe('settings', () => {
  it('need only a folder under ParquetSink', () => {
    expect(parse({})).toMatchObject({ errors: [], warnings: [], unknown: [] });
  });

  it.each(['io.confluent.connect.hdfs.HdfsSinkConnector', 'HdfsSink', 'Hdfs3SinkConnector'])(
    'need a format and a size under %s',
    (name) => {
      expect(parse({ 'connector.class': name }).errors).toEqual([
        {
          key: 'format.class',
          message: expect.stringContaining('"io.confluent.connect.hdfs.parquet.ParquetFormat"'),
        },
        { key: 'flush.size', message: expect.stringContaining('is required') },
      ]);
      const complete = {
        'connector.class': name,
        'format.class': 'io.confluent.connect.hdfs3.parquet.ParquetFormat',
        'partitioner.class': 'io.confluent.connect.storage.partitioner.DefaultPartitioner',
        'flush.size': '3',
        'store.url': '',
        'hdfs.url': 'file:///data',
        'hive.integration': 'false',
        'logs.dir': 'logs',
      };
      expect(parse(complete)).toMatchObject({ errors: [], unknown: [], warnings: [{ key: 'logs.dir' }] });
    },
  );

  it.each([
    ['store.url', 'hdfs://namenode:8020', /hdfs:\/\/ is not supported/],
    ['format.class', 'io.confluent.connect.hdfs.avro.AvroFormat', /AvroFormat is not supported/],
    ['partitioner.class', 'io.confluent.connect.storage.partitioner.FieldPartitioner', /DefaultPartitioner/],
    ['storage.class', 'io.confluent.connect.s3.storage.S3Storage', /not supported/],
    ['hive.integration', 'true', /Hive/],
    ['hdfs.authentication.kerberos', 'true', /Kerberos/],
    ['parquet.codec', 'lzo', /not one of snappy, gzip, none/],
    ['topics.dir', '../up', /inside store.url/],
    ['topics.dir', '${1}', /not supported/],
    ['timezone', 'Mars/Olympus', /not a time zone/],
    ['flush.size', '0', /too small/],
  ])('refuse %s = %s by name', (key, value, message) => {
    expect(parse({ [key]: value }).errors).toEqual([{ key, message: expect.stringMatching(message) }]);
  });

  it('are all in the manual', () => {
    const manual = fs.readFileSync(
      new URL('../../../docs/connectors/parquet-sink.md', import.meta.url),
      'utf8',
    );
    const { inert, refused } = connector.config;
    const keys = [...declaredKeys(connector.config), ...Object.keys({ ...inert, ...refused })];
    expect(keys.filter((key) => !manual.includes(`\`${key}\``))).toEqual([]);
  });
});

describe('check', () => {
  const check = (config) => connector.check(settingsFrom(connector.config, config), {}, signal);

  it('accepts a folder that could be made, and makes nothing', async () => {
    const lake = newLake({ 'topics.dir': 'a/b/${topic}' });
    await check(lake.config);
    expect(fs.readdirSync(lake.dir)).toEqual([]);
  });

  it('fails as a task would when a file is in the way', async () => {
    const lake = newLake();
    fs.writeFileSync(path.join(lake.dir, 'topics'), '');
    for (const attempt of [() => check(lake.config), () => lake.start()]) {
      const error = await attempt().catch((thrown) => thrown);
      expect(error).toBeInstanceOf(FatalError);
      expect(error.message).toMatch(/^Cannot write to ".*topics": a file is where a folder should be\..*$/);
    }
  });
});
