import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { sink } from '../../../connectors/bullmq/index.ts';
import { Decimal, FatalError, settingsFrom, TransientError } from '../../../core/sdk/index.ts';
import { freePort, handOver } from '../../servers/process.ts';
import { missing, onPath } from '../../servers/programs.ts';
import { DURABLE, noRedis } from '../../servers/redis.ts';
import { sinkRecord, startSink } from '../../support/task-context.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';
import { ownRedis, queueOf, upTo, waiting } from './fixture.ts';

const ORDERS = { topic: 'orders', topicId: 'A'.repeat(22), partition: 0 };
const { signal } = new AbortController();

async function opened(redis, config = {}, { origin = ORDERS, connector = sink, ...options } = {}) {
  const { task, seen } = await startSink(connector, { 'redis.url': redis.url, ...config }, options);
  onTestFinished(() => task.close());
  const offset = (await task.open([origin], signal)).get(origin);
  const write = (values, from = 0, until = signal) =>
    task.write(
      values.map((value, at) => sinkRecord(origin, from + at, { value })),
      until,
    );
  return { task, seen, offset, write };
}

const dataIn = async (queue) => (await waiting(queue)).map(({ data }) => data);
const failure = (work) =>
  work.then(
    () => expect.unreachable(),
    (error) => error,
  );

describe.skipIf(noRedis)('the BullMQ sink', () => {
  it('gives a JavaScript worker every digit, with the key, headers and origin', async () => {
    const redis = await ownRedis();
    const { task } = await opened(redis, { 'job.data': 'record' });
    const numeric = { type: 'struct', name: 'io.debezium.data.VariableScaleDecimal', fields: [] };
    const record = sinkRecord(ORDERS, 7, {
      key: 2n ** 63n - 1n,
      valueSchema: { type: 'struct', fields: [{ name: 'rate', schema: numeric }] },
      value: {
        ['__proto__']: 1,
        prices: [Decimal.parse('12345678901234567890.10')],
        rate: { scale: 2, value: Buffer.from([0x01, 0x00]) },
        byId: new Map([[2n ** 60n, Buffer.from('hi')]]),
      },
      headers: [{ key: 'trace', schema: null, value: 'é"' }],
    });
    await task.write([record], signal);
    expect(await dataIn(queueOf(redis, 'orders'))).toEqual([
      {
        key: '9223372036854775807',
        value: {
          ['__proto__']: 1,
          prices: ['12345678901234567890.10'],
          rate: '2.56',
          byId: [['1152921504606846976', 'aGk=']],
        },
        headers: [{ key: 'trace', value: 'é"' }],
        topic: 'orders',
        partition: 0,
        offset: 7,
        timestamp: record.timestamp,
      },
    ]);
  });

  it('sets job options, under the prefix and in the database named', async () => {
    const redis = await ownRedis();
    const { write } = await opened(redis, {
      'redis.url': `${redis.url}/3`,
      'queue.prefix': 'app',
      'job.attempts': '4',
      'job.backoff.type': 'exponential',
      'job.backoff.ms': '250',
      'job.delay.ms': '3600000',
      'job.priority': '9',
      'job.keep.completed': '0',
      'job.keep.failed': '50',
    });
    await write([{ id: 1 }]);
    const [job] = await queueOf(redis, 'orders', { db: 3, prefix: 'app' }).getDelayed();
    expect(job).toMatchObject({ name: 'orders', delay: 3_600_000, priority: 9 });
    expect(job.opts).toMatchObject({
      attempts: 4,
      backoff: { type: 'exponential', delay: 250 },
      removeOnComplete: { count: 0 },
      removeOnFail: { count: 50 },
    });
    expect(await redis.call('dbsize')).toBe(0);
  });

  it('names queues and jobs from fields, and sets aside records that cannot name them', async () => {
    const redis = await ownRedis();
    const config = { 'queue.name.field': 'source.table', 'job.name.field': 'op' };
    const { write, seen } = await opened(redis, config, { tolerate: true });
    const change = (table, op = 'c') => ({ op, source: { table } });
    await write([change('Line "items" $&'), change('a:b'), {}, change('x', ['c']), null, change(7, 'd')]);
    expect(await waiting(queueOf(redis, 'Line "items" $&'))).toMatchObject([{ name: 'c' }]);
    expect(await waiting(queueOf(redis, '7'))).toMatchObject([{ name: 'd', data: change(7, 'd') }]);
    expect(await waiting(queueOf(redis, 'orders'))).toMatchObject([{ name: 'orders', data: null }]);
    expect(seen.rejected.map(({ error }) => error.message)).toEqual([
      expect.stringContaining('has a colon'),
      expect.stringContaining('"source.table" is missing'),
      expect.stringContaining('(job.name.field)'),
    ]);
  });

  it('adds to more queues than it remembers', async () => {
    const redis = await ownRedis();
    await (await opened(redis, { 'queue.name.field': 'id' })).write(upTo(1_100).map((id) => ({ id })));
    expect(await redis.call('keys', 'bull:*:wait')).toHaveLength(1_100);
  });

  it('stops exactly at a bad record, and moves past skipped tombstones', async () => {
    const redis = await ownRedis();
    const strict = await opened(redis, { 'behavior.on.null.values': 'fail' });
    await expect(strict.write([0, null, 2])).rejects.toThrow('tombstone');
    const lenient = await opened(redis, { 'behavior.on.null.values': 'ignore' });
    expect(lenient.offset).toBe(1);
    await lenient.write([null, 2, null], 1);
    await lenient.task.flush(new Map([[ORDERS, 4]]), 'stopping', signal);
    expect((await opened(redis)).offset).toBe(4);
    expect(await dataIn(queueOf(redis, 'orders'))).toEqual([0, 2]);
  });

  it("keeps apart partitions, a topic's lives and connectors", async () => {
    const redis = await ownRedis();
    const writers = [
      {},
      { origin: { ...ORDERS, partition: 1 } },
      { origin: { ...ORDERS, topicId: 'B'.repeat(22) } },
      { name: 'another: one' },
    ];
    for (const [at, options] of writers.entries()) await (await opened(redis, {}, options)).write([at]);
    expect(await dataIn(queueOf(redis, 'orders'))).toEqual([0, 1, 2, 3]);
  });

  it('makes no removed job again, even from a task that has been replaced', async () => {
    const redis = await ownRedis();
    const queue = queueOf(redis, 'orders');
    const replaced = await opened(redis);
    await (await opened(redis)).write([0, 1]);
    await queue.drain();
    await expect(replaced.write([0])).rejects.toThrow(TransientError);
    expect((await opened(redis)).offset).toBe(2);
    expect(await dataIn(queue)).toEqual([]);
  });

  it('makes jobs again when its offsets are moved back', async () => {
    const redis = await ownRedis();
    await (await opened(redis)).write([0, 1]);
    const settings = settingsFrom(sink.config, { 'redis.url': redis.url });
    await sink.alterOffsets(settings, new Map([[ORDERS, 1]]), { connectorName: 'test' }, signal);
    const again = await opened(redis);
    await again.write([1], again.offset);
    expect(await dataIn(queueOf(redis, 'orders'))).toEqual([0, 1, 1]);
  });

  it('notices while idle that Redis has gone, and goes back to what Redis still holds', async () => {
    const redis = await ownRedis();
    const { task, write, seen } = await opened(redis);
    await write([0, 1]);
    await redis.call('save');
    await write([2, 3], 2);
    await redis.crash();
    await until('a flush to be asked for', () => seen.flushRequests > 0);
    await expect(task.flush(new Map([[ORDERS, 4]]), 'interval', signal)).rejects.toThrow(TransientError);
    expect((await opened(redis)).offset).toBe(2);
  });

  it('warns where Redis holds no offset and the records do not start at the beginning', async () => {
    const { write, seen } = await opened(await ownRedis(DURABLE));
    await write([5], 5);
    expect(seen.logs).toEqual([{ level: 'warn', message: expect.stringContaining('start at offset 5') }]);
  });

  it('stores no offset past a job that was refused inside the transaction', async () => {
    const redis = await ownRedis();
    await redis.call('set', 'bull:orders:id', 'not a counter');
    await expect((await opened(redis)).write([0])).rejects.toThrow(FatalError);
    expect((await opened(redis)).offset).toBeUndefined();
  });

  it('makes a job whole after a missing permission has left half of it', async () => {
    const redis = await ownRedis();
    const { write } = await opened(redis);
    await write([0]);
    await redis.call('acl', 'setuser', 'default', '-@stream');
    await expect(write([1], 1)).rejects.toThrow(FatalError);
    await redis.call('acl', 'setuser', 'default', '+@stream');
    const again = await opened(redis);
    await again.write([1], again.offset);
    expect(again.offset).toBe(1);
    expect(await dataIn(queueOf(redis, 'orders'))).toEqual([0, 1]);
  });

  it('waits at a full queue, says so, and can be stopped there', async () => {
    const redis = await ownRedis();
    const queue = queueOf(redis, 'orders');
    const { write, seen } = await opened(redis, { 'queue.max.depth': '3' });
    const stopping = new AbortController();
    const writing = failure(write(upTo(8), 0, stopping.signal));
    await until('the wait', () => seen.waiting.length === 1);
    expect(await dataIn(queue)).toEqual([0, 1, 2]);
    await queue.drain();
    await until('the next wait', () => seen.waiting.length === 3);
    expect(seen.waiting.slice(1)).toEqual([undefined, expect.stringContaining('queue.max.depth (3)')]);
    expect(await dataIn(queue)).toEqual([3, 4, 5]);
    stopping.abort(new Error('stopped'));
    expect((await writing).message).toBe('stopped');
  });

  it('gives up its wait for room at a stop, and resumes at the first job that did not fit', async () => {
    const redis = await ownRedis();
    const stopping = new AbortController();
    const connector = {
      ...sink,
      start: (settings, context) => sink.start(settings, { ...context, stopping: stopping.signal }),
    };
    const { write, seen } = await opened(redis, { 'queue.max.depth': '3' }, { connector });
    const writing = failure(write(upTo(8)));
    await until('the wait', () => seen.waiting.length === 1);
    stopping.abort();
    expect(await writing).toBeInstanceOf(TransientError);
    expect((await opened(redis)).offset).toBe(3);
  });

  it.each([
    ['OOM', 'maxmemory', '1', '0'],
    ['NOREPLICAS', 'min-replicas-to-write', '1', '0'],
  ])('takes %s for transient, and loses nothing to it', async (code, setting, bad, good) => {
    const redis = await ownRedis();
    const { write } = await opened(redis);
    await redis.call('config', 'set', setting, bad);
    const error = await failure(write([0]));
    expect(error).toMatchObject({ name: 'TransientError', message: expect.stringContaining(code) });
    await redis.call('config', 'set', setting, good);
    expect((await opened(redis)).offset).toBeUndefined();
  });

  it('takes a replica, and a server that is down, for transient', async () => {
    const [primary, redis] = [await ownRedis(), await ownRedis()];
    await redis.call('replicaof', primary.address.host, primary.address.port);
    expect(await failure(opened(redis).then(({ write }) => write([0])))).toBeInstanceOf(TransientError);
    await primary.crash(() => expect(opened(primary)).rejects.toThrow(TransientError));
  });

  it('logs in, and fails on a bad login or database without showing the password', async () => {
    const redis = await ownRedis();
    await redis.call('acl', 'setuser', 'app', 'on', '>p@ss', '~bull:*', '+@all', '-@dangerous');
    const as = (login) => ({ 'redis.url': redis.url.replace('//', `//${login}@`) });
    await (await opened(redis, as('app:p%40ss'))).write([0]);
    await (await opened(redis, { ...as('app:old'), 'redis.password': 'p@ss' })).write([1], 1);
    expect(await dataIn(queueOf(redis, 'orders'))).toEqual([0, 1]);
    const error = await failure(opened(redis, as('app:hunter2')));
    expect(error).toMatchObject({ name: 'FatalError', message: expect.stringContaining('redis.password') });
    expect(error.message).not.toContain('hunter2');
    expect(sink.config.settings['redis.url'].secrets(as('app:p%40ss')['redis.url'])).toEqual([
      'p%40ss',
      'p@ss',
    ]);
    await expect(opened(redis, { 'redis.url': `${redis.url}/99` })).rejects.toThrow('Name a database');
    await redis.call('config', 'set', 'requirepass', 'needed');
    await expect(opened(redis)).rejects.toThrow(FatalError);
  });

  it.each([
    [
      ['--maxmemory-policy', 'allkeys-lru'],
      ['allkeys-lru', 'appendonly no'],
    ],
    [['--appendonly', 'yes'], ['appendfsync everysec']],
  ])('warns of a server with %j', async (options, warnings) => {
    const { seen } = await opened(await ownRedis(options));
    expect(seen.logs.map(({ message }) => message)).toEqual(
      warnings.map((each) => expect.stringContaining(each)),
    );
  });

  it.skipIf(missing('openssl', onPath('openssl')))('uses TLS, and checks the certificate', async () => {
    const [dir, port] = [tempDir(), await freePort()];
    const [key, cert] = [`${dir}/key.pem`, `${dir}/cert.pem`];
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=redis';
    const names = ['-addext', 'subjectAltName=IP:127.0.0.1'];
    execFileSync('openssl', [...request.split(' '), ...names, '-keyout', key, '-out', cert], {
      stdio: 'pipe',
    });
    handOver(dir);
    const files = ['--tls-cert-file', cert, '--tls-key-file', key, '--tls-ca-cert-file', cert];
    const redis = await ownRedis(['--tls-port', `${port}`, ...files]);
    const config = {
      'redis.url': `rediss://127.0.0.1:${port}`,
      'redis.ssl.keystore.certificate.chain': fs.readFileSync(cert, 'utf8'),
      'redis.ssl.keystore.key': fs.readFileSync(key, 'utf8'),
    };
    await expect(opened(redis, config)).rejects.toThrow(FatalError);
    await (await opened(redis, { ...config, 'redis.ssl.truststore.location': cert })).write([0]);
    expect(await dataIn(queueOf(redis, 'orders'))).toEqual([0]);
  });
});
