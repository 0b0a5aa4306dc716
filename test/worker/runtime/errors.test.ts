import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { until } from '../../support/until.ts';
import { startWorker } from '../../support/worker.ts';

const TOLERANT = { 'errors.tolerance': 'all', 'errors.deadletterqueue.topic.name': 'dlq' };
const WITH_CONTEXT = { ...TOLERANT, 'errors.deadletterqueue.context.headers.enable': 'true' };

function transform(does: string, at: string, rest = {}) {
  const own = Object.entries({ type: 'Scripted', does, at, ...rest });
  return { transforms: 'x', ...Object.fromEntries(own.map(([key, text]) => [`transforms.x.${key}`, text])) };
}

const texts = (records) => records.map(({ value }) => value && String(value).trim());
const factsOf = ({ headers }) =>
  Object.fromEntries(headers.map(({ key, value }) => [key.replace('__connect.errors.', ''), String(value)]));

/** The topic's records, once it has this many. */
const filled = (w, topic: string, count: number) =>
  until(`${count} records in ${topic}`, async () => {
    const records = await w.read(topic).catch(() => []);
    return records.length >= count && records;
  });

describe("a sink's dead letters", () => {
  it('come from each converter, a transform and the destination, as stored and with no secret', async () => {
    const w = await startWorker();
    const [bad, fine] = [Buffer.from('bad'), Buffer.from('fine')];
    await w.produce(
      't',
      { key: bad, value: fine, timestamp: 1234 },
      { value: bad },
      { value: fine, headers: [{ key: 'h', value: bad }] },
      ...['odd', 'refuse', 'good'].map((text) => ({ value: Buffer.from(text) })),
    );
    const converters = ['key', 'value', 'header'].flatMap((role) => [
      [`${role}.converter`, 'Scripted'],
      [`${role}.converter.refuses`, 'bad'],
      [`${role}.converter.pin`, `${role}-planted`],
    ]);
    await w.sink('s', {
      ...WITH_CONTEXT,
      ...Object.fromEntries(converters),
      ...transform('refuse', 'odd', { pin: 'x-planted' }),
      'errors.log.enable': 'true',
    });
    await until('the commit', async () => (await w.committed('s'))[0] === 6);

    const letters = await w.read('dlq');
    expect([w.flushed('s'), texts(letters)]).toEqual([['good'], ['fine', 'bad', 'fine', 'odd', 'refuse']]);
    expect(
      letters.map(factsOf).map(({ offset, stage, 'class.name': name }) => [offset, stage, name]),
    ).toEqual([
      ['0', 'KEY_CONVERTER', 'test.ScriptedConverter'],
      ['1', 'VALUE_CONVERTER', 'test.ScriptedConverter'],
      ['2', 'HEADER_CONVERTER', 'test.ScriptedConverter'],
      ['3', 'TRANSFORMATION', 'test.ScriptedTransformation'],
      ['4', 'TASK_PUT', 'ScriptedSink'],
    ]);
    expect([String(letters[0].key), letters[0].timestamp, factsOf(letters[2]).h]).toEqual([
      'bad',
      1234,
      'bad',
    ]);
    expect(w.logs.filter((line) => line.startsWith('Sent to dlq'))).toHaveLength(5);
    expect(JSON.stringify([w.logs, letters.map(factsOf)])).not.toContain('planted');
  });

  it('log only the first, and show its content only when asked', async () => {
    const w = await startWorker();
    await w.produce('t', 'private', 'private');
    await w.sink('quiet', { ...TOLERANT, ...transform('refuse', 'private') });
    await until('the commit', async () => (await w.committed('quiet'))[0] === 2);
    const lines = () => w.logs.filter((line) => line.startsWith('Sent to'));
    expect(lines()).toEqual([expect.not.stringContaining('private')]);
    expect((await w.read('dlq'))[0].headers).toEqual([]);
    await w.sink('loud', {
      ...TOLERANT,
      ...transform('refuse', 'private'),
      'errors.log.include.messages': 'true',
    });
    await until('the commit', async () => (await w.committed('loud'))[0] === 2);
    expect(lines()[1]).toMatch(/t-0 offset 0 .*private.* in transform "x"/);
  });

  it('are not needed to stop exactly at a record that a transform refuses', async () => {
    const w = await startWorker();
    await w.produce('t', 'a', 'odd', 'b');
    await w.sink('s', transform('refuse', 'odd'));
    expect((await w.taskIn('s', 'FAILED')).trace).toMatch(
      /t-0 offset 1 in transform "x".*errors.tolerance=all/,
    );
    expect([w.flushed('s'), await w.committed('s')]).toEqual([['a'], [1]]);
  });
});

describe('a dead letter that cannot be stored', () => {
  async function workerWithTinyQueue() {
    const w = await startWorker();
    await w.cluster.createTopic('dlq', { config: { 'max.message.bytes': '100' } });
    return w;
  }

  it("holds back a sink's offset", async () => {
    const w = await workerWithTinyQueue();
    await w.produce('t', 'odd', 'b');
    await w.sink('s', { ...WITH_CONTEXT, ...transform('refuse', 'odd') });
    expect((await w.taskIn('s', 'FAILED')).trace).toMatch(/max.message.bytes of topic "dlq"/);
    expect([w.flushed('s'), (await w.committed('s'))[0] ?? 0]).toEqual([[], 0]);
  });

  it("holds back a source's position, so that the record is there once the topic is mended", async () => {
    const w = await workerWithTinyQueue();
    await w.source('in', { count: '5', ...TOLERANT, ...transform('refuse', '3') });
    expect((await w.taskIn('in', 'FAILED')).trace).toMatch(/max.message.bytes of topic "dlq"/);
    expect(fs.existsSync(path.join(w.dir, 'in', 'acknowledged'))).toBe(false);
    await w.cluster.deleteTopic('dlq');
    await w.worker.restartTask('in', 0);
    expect(texts(await filled(w, 'dlq', 1))).toEqual(['"3"']);
  });
});

describe("a source's dead letters", () => {
  it('hold the record as the transforms left it, with its topic and schema', async () => {
    const w = await startWorker({ 'log.cleanup.policy': 'compact' });
    await w.source('in', { count: '5', 'unconvertible.at': '2', ...TOLERANT, ...transform('hide', '') });
    const [letter] = await filled(w, 'dlq', 1);
    expect([String(letter.key), String(letter.value)]).toEqual(['"hidden"', '"2"']);
    expect(factsOf(letter)).toMatchObject({
      topic: 't',
      stage: 'VALUE_CONVERTER',
      'value.schema': '{"type":"int32","optional":false}',
    });
    expect(factsOf(letter)).not.toHaveProperty('partition');
    expect(texts(await filled(w, 't', 4))).toEqual(['"0"', '"1"', '"3"', '"4"']);
  });

  it('keep rejected input, also after the last batch, and what a header or a timestamp spoils', async () => {
    const w = await startWorker();
    await w.worker.put('in', {
      name: 'in',
      'connector.class': 'RejectingSource',
      'value.converter': 'Scripted',
      'header.converter': 'Scripted',
      'header.converter.refuses': 'odd',
      ...TOLERANT,
    });
    const letters = await filled(w, 'dlq', 4);
    expect(letters.map((letter) => [factsOf(letter).stage, String(letter.value)])).toEqual([
      ['TASK_POLL', 'first'],
      ['HEADER_CONVERTER', '"v"'],
      ['KAFKA_PRODUCE', 'v'],
      ['TASK_POLL', 'later'],
    ]);
  });

  it("keep the bytes of a file's line that is not text", async () => {
    const w = await startWorker();
    const file = path.join(w.dir, 'in.txt');
    fs.writeFileSync(file, Buffer.from('one\ngr\xf6\xdfe\ntwo\n', 'latin1'));
    await w.worker.put('in', {
      name: 'in',
      'connector.class': 'FileStreamSource',
      file,
      topic: 't',
      ...TOLERANT,
    });
    expect((await filled(w, 'dlq', 1))[0].value.toString('latin1')).toBe('größe');
    expect(await filled(w, 't', 2)).toHaveLength(2);
  });

  it.each([
    ['its topic', { padding: '2000000' }, /max.message.bytes of topic "t"/],
    [
      'max.request.size',
      { padding: '500', 'producer.override.max.request.size': '400' },
      /max.request.size is 400/,
    ],
  ])('keep a record that is too large for %s, which without them fails the task', async (_, own, reason) => {
    const w = await startWorker();
    await w.source('lossy', { count: '5', ...own, 'errors.tolerance': 'all' });
    expect((await w.taskIn('lossy', 'FAILED')).trace).toMatch(reason);
    await w.source('in', { count: '5', ...own, ...TOLERANT });
    await until('the position', () => fs.existsSync(path.join(w.dir, 'in', 'acknowledged')));
    const letters = await w.read('dlq');
    expect(letters.map(({ value }) => JSON.parse(value))).toEqual(
      [0, 1, 2, 3, 4].map((n) => n + ' '.repeat(Number(own.padding))),
    );
    expect(factsOf(letters[0])).toMatchObject({
      stage: 'KAFKA_PRODUCE',
      'exception.message': expect.stringMatching(reason),
    });
  });

  it('are not made of a large record that fits once compressed', async () => {
    const w = await startWorker();
    await w.source('in', {
      count: '5',
      padding: '2000000',
      ...TOLERANT,
      'producer.override.compression.type': 'lz4',
    });
    expect(await filled(w, 't', 5)).toHaveLength(5);
    expect(w.tasks('in')[0].counters ?? {}).toEqual({});
  });
});

describe('a step that must wait', () => {
  const tries = (flag: string) => (fs.existsSync(`${flag}.tries`) ? fs.statSync(`${flag}.tries`).size : 0);
  const FOR_EVER = { 'errors.retry.timeout': '-1', 'errors.retry.delay.max.ms': '10' };

  it.each([
    ['in place', FOR_EVER, 'RUNNING'],
    ['by a new task once errors.retry.timeout is up', { 'errors.retry.timeout': '20' }, 'RETRYING'],
  ])('is tried again %s, with no dead letter and no record twice', async (_, retry, how) => {
    const w = await startWorker({ 'offset.flush.interval.ms': '600000' });
    const flag = path.join(w.dir, 's', 'outage');
    w.flag('s', 'outage');
    await w.produce('t', 'a');
    await w.sink('s', { ...TOLERANT, ...retry, ...transform('stumble', 'b', { while: flag }) });
    await until('the first record', () => w.tasks('s')[0]?.records === 1);
    await w.produce('t', 'b', 'c');
    await until('several tries', () => tries(flag) >= 5);
    expect(JSON.stringify(w.tasks('s'))).toContain('The lookup is down.');
    expect(w.logs.some((line) => line.endsWith('Retrying.'))).toBe(how === 'RETRYING');
    if (how === 'RETRYING') expect(await w.committed('s')).toEqual([1]);
    w.unflag('s', 'outage');
    await until('the commit', async () => (await w.committed('s'))[0] === 3);
    expect(w.flushed('s')).toEqual(['a', 'b', 'c']);
    await expect(w.read('dlq')).rejects.toThrow(/dlq/);
  });

  it('keeps its record in order while it fetches, and a fetch that fails is its error', async () => {
    const w = await startWorker();
    await w.source('in', { count: '5', ...transform('fetch', '2') });
    expect(texts(await filled(w, 't', 5))).toEqual(['"0"', '"1"', '"2"', '"3"', '"4"']);
    await w.sink('s', { ...WITH_CONTEXT, ...transform('fetch-in-vain', '2') });
    expect(factsOf((await filled(w, 'dlq', 1))[0])).toMatchObject({
      offset: '2',
      'exception.message': 'no such schema',
    });
  });

  it.each(['stumble', 'hang', 'dither'])('does not hold up a stop when it is made to %s', async (does) => {
    const w = await startWorker({ 'task.shutdown.graceful.timeout.ms': '600000' });
    const [inFlag, outFlag] = ['in', 's'].map(
      (name) => (w.flag(name, 'outage'), path.join(w.dir, name, 'outage')),
    );
    w.flag('s', 'hold');
    await w.produce('u', 'a');
    await w.sink('s', { topics: 'u', ...TOLERANT, ...FOR_EVER, ...transform(does, 'b', { while: outFlag }) });
    await w.source('in', {
      count: '10',
      ...TOLERANT,
      ...FOR_EVER,
      ...transform(does, '7', { while: inFlag }),
    });
    await until('the first record', () => w.tasks('s')[0]?.records === 1);
    await w.produce('u', 'b');
    await until('both to wait', () => tries(inFlag) > 0 && tries(outFlag) > 0);

    await Promise.all(['in', 's'].map((name) => w.worker.setTarget(name, 'PAUSED')));
    expect([w.flushed('s'), await w.committed('s')]).toEqual([['a'], [1]]);
    expect(fs.readFileSync(path.join(w.dir, 'in', 'acknowledged'), 'utf8')).toBe('5 ');
    expect(w.logs.join()).not.toMatch(/Stopped before|Failed|Sent to/);
  });
});
