import fs from 'node:fs';
import { Kafka, logLevel } from 'kafkajs';
import { expect, it } from 'vitest';
import { freePort } from '../../servers/process.ts';
import { headrace, launch, runWorker, writeConfigs } from '../../support/headrace.ts';
import { flipByte } from '../../support/log.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';

const json = ({ stdout }) => JSON.parse(stdout);

it('produces and consumes a value a line, from input as people save it', async () => {
  const { cli, url } = await runWorker([], { cwd: tempDir() });
  expect((await cli(['produce', 't'], { input: '\uFEFFone\r\n\r\ntwö' })).stdout).toBe(
    'Wrote 2 records to t.\n',
  );
  await cli(['produce', 't'], { input: Buffer.from('\uFEFFthree\r\n', 'utf16le') });
  await cli(['produce', 't', '--key-separator', '=', '--null-marker', 'NULL', '--header', 'h=v'], {
    input: 'k=NULL\n',
  });
  expect((await cli(['consume', 't', '--from-beginning', '--until-end'])).stdout).toBe(
    'one\ntwö\nthree\nnull\n',
  );
  expect(json(await cli(['consume', 't', '--offset', 3, '--until-end', '--json']))).toMatchObject({
    offset: 3,
    key: 'k',
    value: null,
    headers: [{ key: 'h', value: 'v' }],
  });

  expect(await cli(['consume', 't', '--offset', 9])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('ends at offset 4'),
  });

  const follower = launch(['consume', 't', '--from-beginning', '--max-messages', 5, '--url', url]);
  await until('the old records', () => follower.output.stdout.endsWith('null\n'));
  await cli(['produce', 't'], { input: 'live\nunseen\n' });
  expect(await follower.ended).toMatchObject({ code: 0, stdout: expect.stringMatching(/null\nlive\n$/) });
  expect(await cli(['produce', 't', '--key-separator', '='], { input: 'a=1\nb\n' })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Line 2 has no "="'),
  });
});

it('creates, describes, alters and deletes topics', async () => {
  const { cli } = await runWorker([], { cwd: tempDir() });
  await cli(['topics', 'create', 'orders', '--partitions', 2, '--config', 'retention.ms=60000']);
  await cli(['produce', 'orders', '--partition', 1], { input: 'a\n' });
  expect((await cli(['topics', 'describe', 'orders'])).stdout).toMatch(
    /LEADER +REPLICAS +ISR +START +END +SIZE\n0 .*\n1 +1 +1 +1 +0 +1 +69 B/,
  );
  const altered = await cli([
    'topics',
    'alter',
    'orders',
    '--partitions',
    3,
    '--delete-config',
    'retention.ms',
    '--json',
  ]);
  expect([json(altered).partitions.length, json(altered).config, altered.stderr]).toEqual([
    3,
    {},
    expect.stringContaining('order by key breaks'),
  ]);
  expect(json(await cli(['log-dirs', '--json'])).partitions[0]).toEqual({
    topic: 'orders',
    partition: 1,
    bytes: 69,
  });
  expect((await cli(['topics', 'create', 'u', '--replication-factor', 3])).code).toBe(2);
  expect(await cli(['topics', 'delete', 'order'])).toMatchObject({
    code: 1,
    stderr: 'There is no topic "order". Did you mean "orders"?\n',
  });
  await cli(['topics', 'delete', 'orders']);
  expect(json(await cli(['topics', 'list', '--json']))).toEqual([]);
});

it("runs a sink on a Kafka client's records, shows its group, and replays after a reset", async () => {
  const cwd = tempDir();
  const { cli, get, kafkaAddress } = await runWorker([], { cwd });
  const producer = new Kafka({ brokers: [kafkaAddress], logLevel: logLevel.NOTHING }).producer();
  await producer.connect();
  const send = async (value, end) => {
    const transaction = await transactional.transaction();
    await transaction.send({ topic: 't', messages: [{ value }] });
    await transaction[end]();
  };
  await producer.send({ topic: 't', messages: [{ value: 'a' }, { value: 'b' }] });
  await producer.disconnect();
  const transactional = new Kafka({ brokers: [kafkaAddress], logLevel: logLevel.NOTHING }).producer({
    transactionalId: 'x',
  });
  await transactional.connect();
  await send('aborted', 'abort');
  await send('c', 'commit');
  await transactional.disconnect();

  const out = {
    'connector.class': 'FileStreamSink',
    file: 'out.txt',
    topics: 't',
    'tasks.max': 2,
    'value.converter': 'StringConverter',
  };
  expect((await cli(['connectors', 'create', writeConfigs(cwd, { out })])).stdout).toBe('out: created.\n');
  await until('the commit', async () => (await get('/groups/connect-out')).partitions?.[0]?.lag === 0);
  expect((await cli(['consume', 't', '--until-end'])).stdout).toBe('a\nb\nc\n');
  expect((await cli(['groups', 'describe', 'connect-out'])).stdout).toMatch(
    /t +0 +6 +6 +0 +connector-consumer-out-0.*\nIdle, with no partition: connector-consumer-out-1/,
  );
  expect((await cli(['connectors', 'status', 'out'])).stdout).toMatch(
    /task 0: RUNNING, 3 records, owns t-0, last progress \S+Z\n +task 1: .*standing by/,
  );

  const reset = ['groups', 'reset-offsets', 'connect-out', '--shift-by', -5];
  expect(await cli([...reset, '--execute'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('has members'),
  });
  await cli(['connectors', 'pause', 'out']);
  expect(json(await cli([...reset, '--json']))).toEqual({
    executed: false,
    moves: [{ topic: 't', partition: 0, from: 6, offset: 1 }],
  });
  await cli([...reset, '--execute']);
  await cli(['connectors', 'resume', 'out']);
  await until('the replay', () => fs.readFileSync(`${cwd}/out.txt`, 'utf8').length >= 10);
  expect(fs.readFileSync(`${cwd}/out.txt`, 'utf8')).toBe('a\nb\nc\nb\nc\n');
  await cli(['connectors', 'delete', 'out']);
  expect(json(await cli(['connectors', 'list', '--json']))).toEqual([]);
});

it('dumps a partition, and exits 1 on damage', async () => {
  const cwd = tempDir();
  await headrace(['produce', 't', '--data-dir', 'd'], { cwd, input: 'one\ntwo\n' });
  const dump = () => headrace(['dump-log', 'd/t-0', '--records'], { cwd });
  expect(await dump()).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(
      /lastOffset: 1 +count: 2.*"value":"two".*timeindex\n +timestamp: \d+ +offset: 1/s,
    ),
  });
  flipByte(`${cwd}/d/t-0/00000000000000000000.log`, -2);
  expect(await dump()).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('does not match its checksum'),
  });
});

it('says in one line that no worker answers, and exits 2 on wrong usage', async () => {
  const { code, stderr } = await headrace([
    'connectors',
    'list',
    '--url',
    `http://127.0.0.1:${await freePort()}`,
  ]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^No worker answers at .*ECONNREFUSED.*\n$/)]);
  expect((await headrace(['topics', 'create'])).code).toBe(2);
});

it("works on a data directory under its worker's settings, and removes nothing from it", async () => {
  const cwd = tempDir();
  fs.writeFileSync(
    `${cwd}/worker.properties`,
    'num.partitions=3\nlog.retention.ms=1\nlog.roll.ms=1\nlog.retention.check.interval.ms=1\n',
  );
  const cli = (command, input?) =>
    headrace([...command, '--data-dir', 'data', '--worker-config', 'worker.properties'], { cwd, input });
  await cli(['produce', 't'], 'a\n');
  expect(json(await cli(['topics', 'describe', 't', '--json'])).partitions).toHaveLength(3);
  expect((await cli(['consume', 't'])).stdout).toBe('a\n');
});
