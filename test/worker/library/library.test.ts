import fs from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { InvalidConfigError, RefusedError, startWorker } from '../../../dist/worker/library/index.js';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';

async function start(options) {
  const worker = await startWorker({
    config: { 'value.converter': 'StringConverter' },
    log: () => {},
    ...options,
  });
  onTestFinished(worker.stop);
  return worker;
}

async function valuesOf(worker, topic) {
  const values = [];
  for await (const { value } of worker.read(topic)) values.push(String(value));
  return values;
}

it('runs connectors, serves the ports that are named, and resumes from its data directory', async () => {
  const dir = tempDir();
  const [dataDir, file] = [`${dir}/data`, `${dir}/in.txt`];
  fs.writeFileSync(file, 'one\n');
  const lines = [];
  const first = await start({ dataDir, restPort: 0, kafkaPort: 0, log: (line) => lines.push(line) });
  await first.put('tail', {
    'connector.class': 'FileStreamSource',
    file,
    topic: 't',
    'tasks.max': 1,
    'batch.size': undefined,
  });
  await until('the line', () => first.status('tail').tasks[0]?.records === 1);
  expect(await (await fetch(`${first.restUrl}/connectors`)).json()).toEqual(['tail']);
  expect(first.kafkaAddress).toMatch(/^127\.0\.0\.1:\d+$/);
  expect(await first.offsets('tail')).toMatchObject([{ offset: { position: 4 } }]);
  expect(lines).toContainEqual(
    expect.objectContaining({ level: 'info', connector: 'tail', message: 'Started with 1 task.' }),
  );
  await first.pause('tail');
  await first.stop();

  fs.appendFileSync(file, 'two\n');
  const second = await start({ dataDir });
  expect([second.connectors(), second.restUrl, second.status('tail').connector.state]).toEqual([
    ['tail'],
    undefined,
    'PAUSED',
  ]);
  expect(second.status('tail').tasks).toMatchObject([{ id: 0, state: 'PAUSED' }]);
  await second.resume('tail');
  await until('the new line', async () => (await valuesOf(second, 't')).length === 2);
  expect(await valuesOf(second, 't')).toEqual(['one', 'two']);
  await second.delete('tail');
  expect(() => second.status('tail')).toThrow(RefusedError);
});

it('applies a changed option at the next start, and undoes no edit or deletion', async () => {
  const dir = tempDir();
  const sink = (topics) => ({ 'connector.class': 'FileStreamSink', file: `${dir}/out.txt`, topics });
  const all = (topics) => ({ plain: sink(topics), edited: sink(topics), deleted: sink(topics) });
  const first = await start({ dataDir: `${dir}/data`, connectors: all('old') });
  await first.put('edited', sink('by-put'));
  await first.delete('deleted');
  await first.stop();

  const lines = [];
  const log = (line) => lines.push(line);
  const { restUrl } = await start({ dataDir: `${dir}/data`, connectors: all('new'), restPort: 0, log });
  const listed = Object.values(await (await fetch(`${restUrl}/connectors?expand=info`)).json());
  expect(listed.map(({ info }) => `${info.name} ${info.config.topics}`).sort()).toEqual([
    'edited by-put',
    'plain new',
  ]);
  expect(
    lines.filter(({ message }) => message.includes('not applied')).map(({ connector }) => connector),
  ).toEqual(['edited', 'deleted']);
  expect(await (await fetch(`${restUrl}/connector-files`)).json()).toEqual([]);
});

it('refuses a bad config by key before it touches the disk', async () => {
  const dataDir = `${tempDir()}/data`;
  const error = await startWorker({
    dataDir,
    connectors: { tail: { 'connector.class': 'FileStreamSource', file: 'x' } },
  }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InvalidConfigError);
  expect(error.problems).toEqual([{ key: 'topic', message: expect.stringContaining('(connector tail)') }]);
  expect(fs.existsSync(dataDir)).toBe(false);
});

it('frees the data directory when a port is taken', async () => {
  const other = await start({ dataDir: tempDir(), restPort: 0 });
  const dataDir = tempDir();
  await expect(start({ dataDir, restPort: Number(new URL(other.restUrl).port) })).rejects.toThrow(/is taken/);
  expect((await start({ dataDir })).connectors()).toEqual([]);
});

it("keeps the worker's own topics to itself", async () => {
  const worker = await start({ dataDir: tempDir() });
  await expect(valuesOf(worker, '__connect_configs')).rejects.toThrow(RefusedError);
  await expect(worker.produce('__connect_offsets', [{ value: 'x' }])).rejects.toThrow(RefusedError);
});
