import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { ownRedis, queueOf } from '../../../connectors/bullmq/fixture.ts';
import { sqlite } from '../../../connectors/jdbc-sink/databases.ts';
import { noMariadb, startMysql } from '../../../servers/mysql.ts';
import { noPostgres, startPostgres } from '../../../servers/postgres.ts';
import { noRedis } from '../../../servers/redis.ts';
import { headrace, writeConfigs } from '../../../support/headrace.ts';
import { tempDir } from '../../../support/temp-dir.ts';
import { until } from '../../../support/until.ts';
import { checking, PLAIN_JSON } from '../verify/checking.ts';

const ITEMS =
  "(id int primary key, card varchar(20)); insert into TABLE values (1, 'sixteen-digits'), (2, 'more-digits')";
const tableSql = (name) => `create table ${name} ${ITEMS.replace('TABLE', name)}`;
const stages = ({ steps }) => steps.map(({ connector, stage }) => `${connector} ${stage}`);

/** Every file under a folder, with its bytes and its time of change. */
function filesIn(dir) {
  return fs
    .readdirSync(dir, { recursive: true })
    .sort()
    .map((name) => {
      const [file, stats] = [path.join(dir, name), fs.statSync(path.join(dir, name))];
      return [name, stats.ctimeMs, stats.isFile() && fs.readFileSync(file, 'base64')];
    });
}

function folderWith(files) {
  const dir = tempDir();
  for (const name of ['in', 'done', 'bad']) fs.mkdirSync(path.join(dir, name));
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(dir, 'in', name), text);
  return dir;
}

function spoolConfig(dir) {
  return {
    ...{
      'connector.class': 'SpoolDirCsvSource',
      topic: 'items',
      'input.file.pattern': '.*',
      'csv.first.row.as.header': 'true',
    },
    ...{
      'input.path': `${dir}/in`,
      'finished.path': `${dir}/done`,
      'error.path': `${dir}/bad`,
      'schema.generation.enabled': 'true',
    },
  };
}

function captureConfig({ port }, own) {
  const mask = { 'column.mask.with.4.chars': '.*\\.card' };
  return {
    'database.hostname': '127.0.0.1',
    'database.port': String(port),
    'topic.prefix': 'db',
    ...mask,
    ...own,
  };
}

/** `state` is all that the source could change upstream. */
const SOURCES = {
  file() {
    const dir = folderWith({ a: 'one\ntwo\nthree\n' });
    const config = { 'connector.class': 'FileStreamSource', file: `${dir}/in/a`, topic: 'items' };
    return { config, shows: /one.*two/, state: () => filesIn(dir) };
  },
  'many files'() {
    const dir = folderWith({ 'a.log': 'one\n', 'b.log': 'two\n' });
    const config = { 'connector.class': 'FileStreamSource', file: `${dir}/in/*.log`, topic: 'items' };
    return { config, shows: /one.*two|two.*one/, state: () => filesIn(dir) };
  },
  'spool directory'() {
    const dir = folderWith({ 'a.csv': 'id,name\n1,one\n', 'b.csv': 'id,name\n2,two\n3,three\n' });
    return { config: spoolConfig(dir), shows: /one.*two/, state: () => filesIn(dir) };
  },
  async JDBC() {
    const db = await sqlite();
    onTestFinished(db.stop);
    await db.sql(tableSql('items'));
    const config = {
      'connector.class': 'JdbcSource',
      'connection.url': db.url,
      mode: 'incrementing',
      'incrementing.column.name': 'id',
    };
    return {
      config,
      shows: /sixteen-digits.*more-digits/,
      state: () => db.sql('select * from sqlite_master, items'),
    };
  },
  async BullMQ() {
    const redis = await ownRedis();
    const queue = queueOf(redis, 'items');
    await queue.add('job', { n: 'two' }, { priority: 1 });
    await queue.add('job', { n: 'one' });
    const client = await queue.getBackend().client;
    return {
      config: {
        'connector.class': 'BullMqSource',
        'redis.url': redis.url,
        'queue.name': 'items',
        topic: 'items',
        ...PLAIN_JSON,
      },
      shows: /one.*two/,
      state: async () => [
        await queue.getJobCounts(),
        /rdb_changes_since_last_save:\d+/.exec(await client.info())[0],
      ],
    };
  },
  async Postgres() {
    const server = await startPostgres(['wal_level=logical']);
    onTestFinished(() => server.stop());
    await server.query(tableSql('items'));
    const names =
      'select slot_name from pg_replication_slots union all select pubname from pg_publication union all select relname from pg_class';
    return {
      config: captureConfig(server, {
        'connector.class': 'PostgresConnector',
        'database.user': 'postgres',
        'database.dbname': 'postgres',
      }),
      shows: /^(?!.*digits).*"card":"\*\*\*\*"/,
      state: () => server.query(`${names} order by 1`),
    };
  },
  async MariaDB() {
    const server = await startMysql('mariadb', ['--log-bin=binlog', '--binlog-format=ROW', '--server-id=1']);
    onTestFinished(() => server.stop());
    await server.query(`create database shop; ${tableSql('shop.items')}`);
    const own = { 'database.user': 'root', 'database.server.id': '77', 'database.include.list': 'shop' };
    return {
      config: captureConfig(server, { 'connector.class': 'MariaDbConnector', ...own }),
      shows: /^(?!.*digits).*"card":"\*\*\*\*"/,
      state: () => server.query('show master status'),
    };
  },
};
const ABSENT = { BullMQ: noRedis, Postgres: noPostgres, MariaDB: noMariadb };

async function previewing() {
  const w = await checking();
  const preview = async (configs, records?) => {
    const connectors = Object.entries(configs).map(([name, config]) => ({ name, config }));
    const { body } = await w.call('POST', '/preview', { connectors, records });
    expect(body.problems, body.message).toEqual([]);
    return body;
  };
  const state = async () => [await w.cluster.listTopics(), await w.cluster.listGroups()];
  return { ...w, preview, state };
}

describe('a preview', () => {
  for (const [name, open] of Object.entries(SOURCES)) {
    it.skipIf(ABSENT[name])(`of the ${name} source shows its records, and changes nothing`, async () => {
      const [{ config, shows, state }, w] = await Promise.all([open(), previewing()]);
      const out = path.join(w.dir, 'out.txt');
      const before = [await state(), await w.state()];
      const sink = { 'connector.class': 'FileStreamSink', 'topics.regex': '.*items', file: out };
      const avro = name === 'BullMQ' ? {} : { 'value.converter': 'io.confluent.connect.avro.AvroConverter' };
      const { records } = await w.preview({ from: { ...config, ...avro }, to: { ...sink, ...avro } }, 2);
      const way = ['from read', 'from bytes', 'to converted', 'to sink'];
      expect(records.map(stages)).toEqual([way, way]);
      for (const step of [0, 1, 2])
        expect(records.map(({ steps }) => steps[step].record.value.text).join()).toMatch(shows);
      expect(records[0].steps[3].outcome).toMatchObject({ action: 'append', target: out });
      expect([await state(), await w.state(), fs.existsSync(out)]).toEqual([...before, false]);
    });
  }

  it('shows the whole way with no worker, and keeps secrets out', async () => {
    const [dir, db] = [folderWith({ 'a.csv': 'id,name\n1,one\n2\n' }), await sqlite()];
    onTestFinished(db.stop);
    const folder = writeConfigs(tempDir(), {
      csv: {
        ...{
          ...spoolConfig(dir),
          transforms: 'tag',
          'transforms.tag.type': 'org.apache.kafka.connect.transforms.InsertField$Value',
        },
        ...{ 'transforms.tag.static.field': 'tag', 'transforms.tag.static.value': 'a "hidden" word' },
      },
      lake: {
        'connector.class': 'S3SinkConnector',
        topics: 'none',
        's3.bucket.name': 'bucket',
        'store.url': 'http://127.0.0.1:1',
        'flush.size': '9',
        'format.class': 'io.confluent.connect.s3.format.json.JsonFormat',
        'aws.access.key.id': 'dummy',
        'aws.secret.access.key': 'a "hidden" word',
      },
      sql: {
        'connector.class': 'JdbcSink',
        'connection.url': db.url,
        topics: 'items',
        'auto.create': 'true',
      },
    });
    const cwd = tempDir();
    const { code, stdout, stderr } = await headrace(['preview', folder], { cwd });
    expect(stdout, stderr).toMatch(
      /csv, after transform tag\n(.*\n)? +value +{"id":"1","name":"one","tag":"\*+"}[^]*sql, in the sink: insert items/,
    );
    expect(stdout).toMatch(/csv, as read: BAD RECORD\. .*a\.csv/);
    expect(stdout).toMatch(/table items, which is not there yet:\n +CREATE TABLE/i);
    expect(stdout).toContain('lake: It reads none of the topics that these sources write to: items.');
    expect(stdout).not.toContain('hidden');
    expect([code, fs.readdirSync(cwd), await db.sql('select name from sqlite_master')]).toEqual([1, [], []]);
  });

  it("gives a sink alone its topic's last records, and says where each one ends", async () => {
    const w = await previewing();
    await w.produce(
      't',
      'skipped',
      { value: Buffer.from('{"n":9007199254740993}') },
      { value: null },
      { value: Buffer.from('{') },
    );
    const sink = {
      ...{
        'connector.class': 'BullMqSink',
        'redis.url': 'redis://127.0.0.1:1',
        topics: 't',
        'queue.name': 'q',
        ...PLAIN_JSON,
      },
      ...{
        transforms: 'drop',
        'transforms.drop.type': 'org.apache.kafka.connect.transforms.Filter',
        'transforms.drop.predicate': 'gone',
      },
      ...{
        predicates: 'gone',
        'predicates.gone.type': 'org.apache.kafka.connect.transforms.predicates.RecordIsTombstone',
      },
    };
    const before = await w.state();
    const { records } = await w.preview({ jobs: sink });
    expect(records.map(({ steps }) => [steps[0].record.offset, steps.at(-1)])).toMatchObject([
      [1, { outcome: { target: 'q', content: expect.stringContaining('9007199254740993') } }],
      [2, { alias: 'drop', dropped: true }],
      [3, { stage: 'converted', error: expect.stringContaining('JSON') }],
    ]);
    expect(await w.state()).toEqual(before);
    await w.stop();
    const args = [
      'preview',
      writeConfigs(tempDir(), { jobs: sink }),
      '--data-dir',
      path.join(w.dir, 'data'),
      '--json',
    ];
    expect(JSON.parse((await headrace(args)).stdout).records).toEqual(records);
  });

  it('asks a registry on the network about a schema, and registers none there', async () => {
    const [w, remote] = await Promise.all([previewing(), previewing()]);
    const config = {
      ...SOURCES.file().config,
      'value.converter': 'io.confluent.connect.avro.AvroConverter',
      'value.converter.schema.registry.url': remote.url,
    };
    const bytes = async () => (await w.preview({ from: config }, 1)).records[0].steps[1];
    expect((await bytes()).record.value).toMatchObject({ format: 'avro', text: '"one"' });
    expect((await remote.call('GET', '/registry/subjects')).body).toEqual([]);
    await remote.call('POST', '/registry/subjects/items-value/versions', { schema: '"int"' });
    expect((await bytes()).error).toContain('incompatible');
  });

  it('reports a source that cannot be read, and refuses an invalid config', async () => {
    const w = await previewing();
    const config = { 'connector.class': 'FileStreamSource', file: path.join(w.dir, 'absent'), topic: 't' };
    const ask = (connector) => w.call('POST', '/preview', { connectors: [connector] });
    expect((await ask({ name: 'a', config })).body.problems).toEqual([
      { connector: 'a', message: expect.stringContaining('absent') },
    ]);
    expect((await ask({ name: 'a', config: { ...config, topic: undefined } })).status).toBe(400);
    expect((await ask({ name: 'unknown' })).status).toBe(404);
  });
});

describe("a topic's decoded records", () => {
  it('come through the registry with every digit, or else as JSON, text or bytes', async () => {
    const w = await previewing();
    const file = path.join(w.dir, 'in.csv');
    fs.writeFileSync(file, 'n\n9007199254740993\n');
    const schema = JSON.stringify({ type: 'STRUCT', name: 'Row', fieldSchemas: { n: { type: 'INT64' } } });
    const formats = { avro: 'avro.Avro', protobuf: 'protobuf.Protobuf', 'json-schema': 'json.JsonSchema' };
    const page = async (topic, query = '') =>
      (await w.call('GET', `/topics/${topic}/partitions/0/decoded${query}`)).body;
    for (const [format, converter] of Object.entries(formats)) {
      await w.add(format, {
        ...{
          'connector.class': 'FileStreamSource',
          file,
          format: 'csv',
          'csv.first.row.as.header': 'true',
          'value.schema': schema,
        },
        ...{ topic: format, 'value.converter': `io.confluent.connect.${converter}Converter` },
      });
      const { value } = await until('the record', async () => (await page(format)).records?.[0]);
      expect(value).toMatchObject({ format, text: '{"n":9007199254740993}' });
    }
    const values = ['{"n":9007199254740993}', 'plain', [0xff], [0, 0, 0, 9, 9, 1], 'x'.repeat(70_000)];
    await w.produce('t', ...values.map((value) => ({ value: Buffer.from(value) })));
    expect((await page('t', '?offset=0&limit=4')).records.map(({ value }) => value)).toMatchObject([
      { format: 'json', text: values[0] },
      { format: 'text', text: 'plain' },
      { format: 'bytes', text: '/w==' },
      { format: 'bytes', problem: expect.stringContaining('2313') },
    ]);
    expect(await page('t', '?limit=1')).toMatchObject({
      records: [{ offset: 4, value: { truncated: true } }],
      nextOffset: 5,
    });
    expect((await page(w.cluster.stateTopics.configs)).message).toContain('secrets');
  });
});
