import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { noPostgres, startPostgres } from '../../servers/postgres.ts';
import { freePort } from '../../servers/process.ts';
import { duck } from '../../support/duckdb.ts';
import { headrace, runWorker, writeConfigs } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';

const tail = { 'connector.class': 'FileStreamSource', file: 'in.txt', topic: 'lines' };
const oneLine = (pattern) => expect.stringMatching(new RegExp(`^[^\\n]*${pattern}[^\\n]*\\n$`));

it('copies a file under --once, and the next time only what is new', async () => {
  const cwd = tempDir();
  const configs = writeConfigs(cwd, {
    in: tail,
    out: { 'connector.class': 'FileStreamSink', file: 'out.txt', topics: 'lines' },
  });
  fs.writeFileSync(`${cwd}/in.txt`, 'one\ntwo\n');
  const first = await headrace(['run', configs, '--once'], { cwd });
  expect(first).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/in +source +done +2\nout +sink +done +2/),
  });
  expect(
    first.stderr
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).level),
  ).toContain('info');

  fs.appendFileSync(`${cwd}/in.txt`, 'three\n');
  const second = await headrace(['run', '--once', '--json'], { cwd });
  expect(JSON.parse(second.stdout).connectors.map(({ records }) => records)).toEqual([1, 1]);
  expect(fs.readFileSync(`${cwd}/out.txt`, 'utf8')).toBe('one\ntwo\nthree\n');
});

it.each(['SIGTERM', 'SIGINT'])('writes the partial Parquet file on %s, and exits 0', async (signal) => {
  const cwd = tempDir();
  fs.writeFileSync(`${cwd}/in.txt`, 'one\ntwo\n');
  const configs = writeConfigs(cwd, {
    in: tail,
    lake: { 'connector.class': 'ParquetSink', 'store.url': 'file:./lake', topics: 'lines' },
  });
  const worker = await runWorker([configs], { cwd });
  expect((await worker.get('/health')).status).toBe('healthy');
  await until('delivery', async () => (await worker.get('/connectors/lake/status')).tasks[0].records === 2);
  expect((await worker.kill(signal)).code).toBe(0);
  expect(await duck(`select value from '${cwd}/lake/**/*.parquet'`)).toEqual([
    { value: 'one' },
    { value: 'two' },
  ]);
});

describe('bad input', () => {
  it('lists every problem of every file by key, before anything starts', async () => {
    const cwd = tempDir();
    const configs = writeConfigs(cwd, {
      a: { 'connector.class': 'JdbcSource', mode: 'blk', 'tasks.max': 'many', 'poll.intervall.ms': 1 },
      b: { 'connector.class': 'JdbcSorce' },
      good: tail,
    });
    fs.writeFileSync(`${configs}/c.json`, '{\n  "a": 1,\n}');
    const { code, stderr } = await headrace(['run', configs], { cwd });
    expect(code).toBe(2);
    for (const expected of [
      'connection.url: is required',
      'Did you mean "bulk"?',
      'tasks.max: "many"',
      'Did you mean "poll.interval.ms"?',
      'Did you mean "JdbcSource"?',
      'line 3, column 1',
    ]) {
      expect(stderr).toContain(expected);
    }
    expect(fs.readdirSync(cwd)).toEqual(['connectors']);
  });

  it.each(['--rest-port', '--kafka-port'])('says in one line that %s is taken', async (flag) => {
    const squatter = net.createServer().listen(0, '127.0.0.1');
    onTestFinished(() => void squatter.close());
    await once(squatter, 'listening');
    const result = await headrace(['run', '--once', flag, squatter.address().port], { cwd: tempDir() });
    expect(result).toMatchObject({ code: 1, stderr: oneLine(`is taken.*${flag}`) });
  });

  it('says in one line that the data directory is locked, or cannot be made', async () => {
    const cwd = tempDir();
    const { child } = await runWorker([], { cwd });
    expect(await headrace(['run', '--once'], { cwd })).toMatchObject({
      code: 1,
      stderr: oneLine(`in use by process ${child.pid}`),
    });
    fs.writeFileSync(`${cwd}/file`, '');
    expect(await headrace(['run', '--once', '--data-dir', 'file/data'], { cwd })).toMatchObject({
      code: 1,
      stderr: oneLine('Cannot use'),
    });
  });

  it.each([
    [['--host', '0.0.0.0'], '--insecure'],
    [['--kafka-host', '0.0.0.0'], 'SASL'],
  ])('refuses %j before it opens anything', async (flags, message) => {
    const cwd = tempDir();
    expect(await headrace(['run', ...flags], { cwd })).toMatchObject({ code: 2, stderr: oneLine(message) });
    expect(fs.readdirSync(cwd)).toEqual([]);
  });

  it('says in one line that a server is unreachable, shows it in status, and keeps trying', async () => {
    const cwd = tempDir();
    const port = await freePort();
    const configs = writeConfigs(cwd, {
      db: {
        'connector.class': 'JdbcSource',
        'connection.url': `postgres://u@127.0.0.1:${port}/d`,
        mode: 'bulk',
      },
    });
    const worker = await runWorker([configs], { cwd });
    const { trace } = await until('a retry', async () => {
      const { connector } = await worker.get('/connectors/db/status');
      return connector.state === 'RESTARTING' && connector;
    });
    expect(`${trace}\n`).toEqual(oneLine(`127.0.0.1:${port}`));
    expect(await headrace(['validate', configs], { cwd })).toMatchObject({ code: 0 });
    expect(await headrace(['validate', configs, '--connect'], { cwd })).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(trace),
    });
  });

  it.skipIf(noPostgres)('says in one line that a password is wrong, without showing it', async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.stop());
    await postgres.query("create role reader login password 'right'");
    const cwd = tempDir();
    const url = `jdbc:postgresql://127.0.0.1:${postgres.port}/postgres?user=reader&password=planted-secret`;
    const configs = writeConfigs(cwd, {
      db: { 'connector.class': 'JdbcSource', 'connection.url': url, mode: 'bulk' },
    });
    const { code, stdout, stderr } = await headrace(['run', configs, '--once', '--log-format', 'text'], {
      cwd,
    });
    expect([code, stderr.split('\n').slice(1).join('\n')]).toEqual([
      1,
      oneLine('error db: Failed: .*password'),
    ]);
    expect(stdout + stderr).not.toContain('planted-secret');
  });
});

describe('config files', () => {
  const json = JSON.stringify(
    { name: 'größe', config: { ...tail, 'tasks.max': 1, _comment: ['a', 'b'] } },
    null,
    2,
  );
  const properties =
    '# a comment\nname = größe\n\nconnector.class= FileStreamSource \nfile: in.txt\ntopic=li\\\n  nes\n';
  const crlf = (text) => text.replaceAll('\n', '\r\n');

  it('reads each as a clean one, however it was saved', async () => {
    const cwd = tempDir();
    const files = {
      'bom.json': `\uFEFF${crlf(json)}\r\n\r\n`,
      'utf16.json': Buffer.from(`\uFEFF${json}`, 'utf16le'),
      'flat.json': JSON.stringify({ name: 'größe', ...tail }),
      'bom.properties': `\uFEFF${crlf(properties)}`,
      'latin1.properties': Buffer.from(properties, 'latin1'),
    };
    for (const [file, content] of Object.entries(files)) {
      fs.writeFileSync(path.join(cwd, file), content);
      const { stdout } = await headrace(['validate', file, '--json'], { cwd });
      expect(JSON.parse(stdout)).toEqual([{ file, name: 'größe', valid: true, errors: [], warnings: [] }]);
    }
    expect(await headrace(['validate', '.'], { cwd })).toMatchObject({
      code: 2,
      stdout: expect.stringContaining('is also the name in'),
    });
  });

  it("applies the worker config's converters and partitions, and passes over bootstrap.servers under --embedded", async () => {
    const cwd = tempDir();
    fs.writeFileSync(`${cwd}/in.txt`, 'plain\n');
    fs.writeFileSync(
      `${cwd}/w.properties`,
      'bootstrap.servers=127.0.0.1:1\nvalue.converter=org.apache.kafka.connect.storage.StringConverter\nnum.partitions=3\n',
    );
    const args = ['run', writeConfigs(cwd, { in: tail }), '--once', '--worker-config', 'w.properties'];
    expect((await headrace([...args, '--embedded'], { cwd })).code).toBe(0);
    expect((await headrace(['consume', 'lines', '--data-dir', 'headrace-data'], { cwd })).stdout).toBe(
      'plain\n',
    );
    expect(
      (await headrace(['topics', 'describe', 'lines', '--data-dir', 'headrace-data'], { cwd })).stdout,
    ).toContain('lines: 3 partitions');
  });
});
