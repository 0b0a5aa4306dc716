import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { CompactedTopic, textRecord } from '../../../dist/worker/runtime/stores/compacted-topic.js';
import { duck } from '../../support/duckdb.ts';
import { headrace } from '../../support/headrace.ts';
import { until } from '../../support/until.ts';
import { serving } from './serving.ts';

const at = (offset, kafka_topic = 't', kafka_partition = 0) => ({
  partition: { kafka_topic, kafka_partition },
  offset: offset === null ? null : { kafka_offset: offset },
});

it('has no tasks while stopped, also after a restart of the worker', async () => {
  const first = await serving();
  await first.sink('s', { 'tasks.max': '2' });
  await first.running();
  expect((await first.call('PUT', '/connectors/s/stop')).status).toBe(204);
  expect(await first.states()).toBe('STOPPED');
  await first.stop();

  const { call, states, running } = await serving({}, { dir: first.dir });
  await call('PATCH', '/connectors/s/config', { 'tasks.max': 1 });
  expect([await states(), (await call('GET', '/connectors/s/tasks')).body]).toEqual(['STOPPED', []]);
  await call('PUT', '/connectors/s/resume');
  await running();
  expect(await states()).toBe('RUNNING,RUNNING');
});

describe("a source's positions", () => {
  it('keep every digit through the API and the command line, and decide where it goes on', async () => {
    const w = await serving();
    const cli = (...args) => headrace(['connectors', ...args, '--url', w.url]);
    await w.source('s', { count: '10' });
    await until('the end', async () => (await w.offsets())[0]?.offset.next === '10');
    expect(await cli('offsets', 's', '--reset')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('connectors stop s'),
    });

    expect((await cli('topics', 's')).stdout).toBe('t\n');
    await cli('stop', 's');
    const { stdout } = await cli('offsets', 's', '--json');
    expect(stdout).toContain('"beyond": 9223372036854775807');
    fs.writeFileSync(`${w.dir}/o.json`, stdout.replace('807', '801').replace('10', '5'));
    expect((await cli('offsets', 's', '--set', `${w.dir}/o.json`)).code).toBe(0);
    await cli('resume', 's');
    const resumedFrom = () => fs.readFileSync(`${w.dir}/s/resumed-from`, 'utf8');
    await until('the position', () => resumedFrom() === '9223372036854775801');
    await until('the replay', async () => (await w.read('t')).length === 15);

    await w.call('PUT', '/connectors/s/stop');
    await cli('offsets', 's', '--reset');
    expect(await w.offsets()).toEqual([]);
  });

  it('are all checked by the connector before any is stored', async () => {
    const { call, dir, offsets, read, cluster } = await serving();
    const file = `${dir}/in.txt`;
    fs.writeFileSync(file, 'one\ntwo\n');
    await cluster.createTopic('t', {});
    const config = { 'connector.class': 'FileStreamSource', file, topic: 't' };
    await call('POST', '/connectors', { name: 's', config, initial_state: 'stopped' });
    const good = { partition: { filename: file }, offset: { position: 4 } };
    for (const [bad, status, message] of [
      [{ ...good, offset: { position: -1 } }, 500, '"position"'],
      [{ ...good, offset: { position: '4' } }, 500, '"position"'],
      [{ ...good, partition: { name: file } }, 500, '"filename"'],
      [{ ...good, offset: { position: [4] } }, 400, '"position"'],
      [{ offset: good.offset }, 400, '"partition"'],
    ]) {
      expect((await call('PATCH', '/connectors/s/offsets', { offsets: [good, bad] })).body).toEqual({
        error_code: status,
        message: expect.stringContaining(message),
      });
    }
    expect(await offsets()).toEqual([]);
    await call('PATCH', '/connectors/s/offsets', { offsets: [good] });
    await call('PUT', '/connectors/s/resume');
    const { value } = await until('a line', async () => (await read('t'))[0]);
    expect(JSON.parse(value).payload).toBe('two');
  });

  it('are forgotten though compaction removed the tombstone before it was read', async () => {
    const { cluster } = await serving({
      'log.cleaner.backoff.ms': '20',
      'log.retention.check.interval.ms': '20',
    });
    const config = { 'delete.retention.ms': '0', 'min.cleanable.dirty.ratio': '0', 'segment.ms': '1' };
    await cluster.createTopic('state', { config: { 'cleanup.policy': 'compact', ...config } });
    const store = await CompactedTopic.open(cluster, 'state');
    await store.put('gone', 'old');
    await store.put('kept', 'old');
    await cluster.write([textRecord('state', 'gone', null)]);
    await until('compaction', async () => {
      await cluster.write([textRecord('state', 'busy', 'new')]);
      for (let offset = 0; ;) {
        const { records, nextOffset } = await cluster.read('state', 0, offset);
        if (records.some(({ key }) => String(key) === 'gone')) return false;
        if (nextOffset === offset) return true;
        offset = nextOffset;
      }
    });
    await store.readToEnd();
    expect(Object.fromEntries(store.latest)).toEqual({ kept: 'old', busy: 'new' });
  });
});

describe("a sink's offsets", () => {
  it('move it back, forward and to the start', async () => {
    const w = await serving();
    await w.produce('t', 'a', 'b', 'c');
    await w.sink('s');
    const runToEnd = async () => {
      await w.call('PUT', '/connectors/s/resume');
      await until('the commit', async () => (await w.committed('s'))[0] === 3);
      await w.call('PUT', '/connectors/s/stop');
    };
    await runToEnd();
    expect((await w.call('GET', '/connectors/s/offsets')).body).toEqual({ offsets: [at(3)] });
    for (const bad of [at(0, 'tt'), at(0, 't', 1), at(-1), at('x'), { partition: {}, offset: null }])
      expect((await w.call('PATCH', '/connectors/s/offsets', { offsets: [at(1), bad] })).status).not.toBe(
        200,
      );
    expect(await w.committed('s')).toEqual([3]);

    await w.call('PATCH', '/connectors/s/offsets', { offsets: [at('2')] });
    await runToEnd();
    await w.call('DELETE', '/connectors/s/offsets');
    expect([await w.offsets(), await w.cluster.listGroups()]).toEqual([[], []]);
    await runToEnd();
    expect(w.flushed('s').join('')).toBe('abccabc');
  });

  it('are those of the group that it names, which no other sink may share', async () => {
    const w = await serving();
    const config = { ...w.config, 'consumer.override.group.id': 'own' };
    await w.produce('t', 'a');
    await w.call('PUT', '/connectors/s/config', config);
    await until('the commit', async () => (await w.offsets()).length === 1);
    expect((await w.call('PUT', '/connectors/twin/config', config)).body.message).toContain(
      'Sink s already reads',
    );
    const holds = () => ['own', 'connect-s'].filter((group) => w.cluster.broker.holds.has(group));
    expect(holds()).toEqual(['own']);
    await w.call('PUT', '/connectors/s/config', w.config);
    expect(holds()).toEqual(['connect-s']);
  });

  it('move a sink that keeps its own, which overwrites no file', async () => {
    const w = await serving();
    const lake = { 'connector.class': 'ParquetSink', 'store.url': `file://${w.dir}/lake`, 'flush.size': 1 };
    await w.call('POST', '/connectors', {
      name: 's',
      config: { topics: 't', ...lake },
      initial_state: 'STOPPED',
    });
    const runTo = async (offset) => {
      await w.call('PUT', '/connectors/s/resume');
      await until('the commit', async () => (await w.committed('s'))[0] === offset);
      await w.call('PUT', '/connectors/s/stop');
    };
    await w.produce('t', 'a', 'b');
    await runTo(2);
    await w.call('PATCH', '/connectors/s/offsets', { offsets: [at(1)] });
    await runTo(2);
    await w.call('DELETE', '/connectors/s/offsets');
    await runTo(2);
    await w.produce('t', 'skipped', 'd');
    await w.call('PATCH', '/connectors/s/offsets', { offsets: [at(3)] });
    await runTo(4);

    const rows = await duck(
      `select value, filename from read_parquet('${w.dir}/lake/**/*.parquet', filename=true)`,
    );
    expect(rows.map(({ value, filename }) => value + (/\+r\d/.exec(filename)?.[0] ?? '')).sort()).toEqual([
      'a',
      'a+r2',
      'b',
      'b+r1',
      'b+r2',
      'd+r2',
    ]);
    expect(w.logs.filter((line) => line.includes('has no effect'))).toEqual([]);
  });
});
