import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import {
  hdfs3Sink,
  hdfsSink,
  parquetSink as connector,
  s3Sink,
} from '../../../connectors/lake-sink/index.ts';
import { FatalError, parseConfig, settingsFrom } from '../../../core/sdk/index.ts';
import { newLake, signal } from './lake.ts';

const OURS = { 'store.url': 'file:///data/lake' };
const parse = (config) => parseConfig(connector.config, { ...OURS, ...config });

describe('settings', () => {
  it('need only a folder under ParquetSink', () => {
    expect(parse({})).toMatchObject({ errors: [], warnings: [], unknown: [] });
  });

  const required = (sink) =>
    parseConfig(sink.config, { 'store.url': 'file:///data' }).errors.map(({ key }) => key);

  it("have each class's own defaults", () => {
    expect(required(s3Sink)).toEqual(['format.class', 'flush.size']);
    for (const sink of [hdfsSink, hdfs3Sink]) {
      expect(required(sink)).toEqual(['flush.size']);
      const config = { 'hdfs.url': 'hdfs://namenode:8020', 'flush.size': '3' };
      expect(settingsFrom(sink.config, config)['format.class']).toBe('avro');
    }
  });

  it("take upstream's class names", () => {
    const { settings, ...findings } = parse({
      'format.class': 'io.confluent.connect.hdfs3.parquet.ParquetFormat',
      'partitioner.class': 'io.confluent.connect.hdfs.partitioner.HourlyPartitioner',
      'timestamp.extractor':
        'io.confluent.connect.storage.partitioner.TimeBasedPartitioner$RecordFieldTimestampExtractor',
      'hive.integration': 'false',
      'logs.dir': 'logs',
    });
    expect(findings).toMatchObject({ errors: [], unknown: [], warnings: [{ key: 'logs.dir' }] });
    expect(settings).toMatchObject({
      'partitioner.class': 'HourlyPartitioner',
      'timestamp.extractor': 'RecordField',
    });
  });

  it.each([
    ['partitioner.class', 'com.example.OwnPartitioner', /not one of DefaultPartitioner/],
    ['hive.integration', 'true', /Hive/],
    ['hdfs.authentication.kerberos', 'true', /simple authentication/],
    ['topics.dir', '../up', /inside store.url/],
    ['topics.dir', '${day}', /not supported/],
    ['topics.dir', '${1}', /needs topic.capture.groups.regex/],
    ['path.format', "'..'/YYYY", /must be a folder inside/],
    ['path.format', 'year=YYYY', /r in "year=YYYY".*single quotes/],
    ['run.folder.format', "YYYY/'..'/'..'", /must be a folder inside/],
    ['tombstone.encoded.partition', '../gone', /must be a folder inside/],
    ['file.delim', '/', /at most four/],
    ['behavior.on.null.values', 'write', /store.kafka.keys/],
    ['timezone', 'Mars/Olympus', /neither a zone/],
    ['flush.size', '0', /too small/],
  ])('refuse %s = %s by name', (key, value, message) => {
    expect(parse({ [key]: value }).errors).toEqual([{ key, message: expect.stringMatching(message) }]);
  });

  it('name each key that a partitioner lacks', () => {
    const { errors } = parse({ 'partitioner.class': 'FieldAndTimeBasedPartitioner' });
    expect(errors.map(({ key }) => key)).toEqual([
      'partition.field.name',
      'partition.duration.ms',
      'path.format',
    ]);
  });

  it('refuse a group that the pattern lacks', () => {
    const { errors } = parse({ 'topics.dir': '${1}/${2}', 'topic.capture.groups.regex': '(.*)' });
    expect(errors).toEqual([{ key: 'topics.dir', message: expect.stringContaining('${2} is not a group') }]);
  });

  it('draw a warning where the partitioner does not use them', async () => {
    const { seen } = await newLake({
      'partitioner.class': 'DailyPartitioner',
      'path.format': 'YYYY',
    }).start();
    expect(seen.logs).toEqual([
      { level: 'warn', message: expect.stringMatching(/^path.format has no effect/) },
    ]);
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
