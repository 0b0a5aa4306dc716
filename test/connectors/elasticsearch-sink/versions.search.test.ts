import { describe, expect, it } from 'vitest';
import { call, documents, freshName, mappingOf, openSink, partitionOf, recordsOf, url } from './fixture.ts';

describe.skipIf(!url)('versions', () => {
  /** Each write comes from a new task, which knows only what the index tells it. */
  async function write(origin, offset, value, config = {}) {
    const { deliver, seen } = await openSink({ 'behavior.on.null.values': 'delete', ...config });
    await deliver(recordsOf(origin, [['k', value]], offset));
    return seen.counters;
  }

  it('brings back neither an older nor a deleted document on a replay', async () => {
    const origin = partitionOf(freshName());
    await write(origin, 9, { v: 9 });
    expect(await write(origin, 5, { v: 5 })).toEqual({ 'replays skipped': 1 });
    expect(await write(origin, 6, null)).toEqual({ 'replays skipped': 1 });
    expect(await documents(origin.topic)).toEqual({ k: { v: 9 } });
    await write(origin, 10, null);
    await write(origin, 9, { v: 9 });
    expect(await documents(origin.topic)).toEqual({});
  });

  it.each([
    ['the topic is made again', (name) => partitionOf(name, 'b')],
    ['a key moves to a new partition', (name) => partitionOf(name, 'a', 3)],
    ['another topic shares the index', () => partitionOf('other', 'c')],
  ])('takes newer records at lower offsets, and still knows their replays, when %s', async (_, next) => {
    const name = freshName();
    const config = { 'topic.index.map': `other:${name}` };
    await write(partitionOf(name), 1000, { v: 'old' });
    expect(await write(next(name), 0, { v: 0 }, config)).toEqual({ 'versions overridden': 1 });
    expect(await documents(name)).toEqual({ k: { v: 0 } });
    expect(await write(next(name), 1, { v: 1 }, config)).toEqual({});
    expect(await write(next(name), 0, { v: 0 }, config)).toEqual({ 'replays skipped': 1 });
    expect(await documents(name)).toEqual({ k: { v: 1 } });
  });

  it('writes over a delete, and deletes a document, of an earlier life', async () => {
    const name = freshName();
    await write(partitionOf(name, 'a'), 1000, null);
    await write(partitionOf(name, 'b'), 500, { v: 'b' });
    expect(await documents(name)).toEqual({ k: { v: 'b' } });
    await write(partitionOf(name, 'c'), 0, null);
    expect(await documents(name)).toEqual({});
  });

  it('takes the next record after someone has edited the document', async () => {
    const origin = partitionOf(freshName());
    await write(origin, 5, { v: 5 });
    for (const v of ['x', 'y', 'z']) await call('PUT', `${origin.topic}/_doc/k`, { v: 0, edit: v });
    await write(origin, 6, { v: 6 });
    expect(await documents(origin.topic)).toEqual({ k: { v: 6 } });
  });

  it('replaces a document at the highest version there is', async () => {
    const origin = partitionOf(freshName());
    await call('PUT', `${origin.topic}/_doc/k?version=9223372036854775807&version_type=external`, { v: 0 });
    expect(await write(origin, 1, { v: 1 })).toEqual({ 'versions overridden': 1 });
    expect(await documents(origin.topic)).toEqual({ k: { v: 1 } });
  });

  it('keeps the later of two records in one request when only the earlier conflicts', async () => {
    const name = freshName();
    await write(partitionOf(name), 7, { v: 0 });
    const origin = partitionOf(name, 'b');
    const { deliver } = await openSink();
    await deliver([...recordsOf(origin, [['k', { v: 5 }]], 5), ...recordsOf(origin, [['k', { v: 9 }]], 9)]);
    expect(await documents(name)).toEqual({ k: { v: 9 } });
  });
});

describe.skipIf(!url)('ids from offsets', () => {
  async function write(origin, value, content = {}) {
    const { deliver } = await openSink({ 'key.ignore': 'true' });
    await deliver(recordsOf(origin, [['k', value]], 0, content));
  }

  it("keeps each life's documents, once, however often they are replayed", async () => {
    const name = freshName();
    const [first, second] = [partitionOf(name, 'a'), partitionOf(name, 'b')];
    for (const origin of [first, second, first, second]) await write(origin, { life: origin.topicId });
    expect(await documents(name)).toEqual({
      [`${name}+0+0`]: { life: first.topicId },
      [`${name}+0+0+${second.topicId}`]: { life: second.topicId },
    });
    expect((await mappingOf(name))._meta).toEqual({
      headrace: { plain_ids: { [name]: first.topicId } },
    });
  });

  it.each([
    { properties: { life: { type: 'keyword' } } },
    { dynamic: 'false' },
    { _meta: { team: 'search' } },
  ])("keeps each life's documents without a note in the user's mapping %j", async (mappings) => {
    const name = freshName();
    await call('PUT', name, { mappings });
    const lives = [partitionOf(name, 'a'), partitionOf(name, 'b')];
    const valueSchema = {
      type: 'struct',
      fields: [{ name: 'life', schema: { type: 'string', optional: true } }],
    };
    for (const origin of [...lives, ...lives]) await write(origin, { life: null }, { valueSchema });
    expect(Object.keys(await documents(name)).sort()).toEqual(
      lives.map(({ topicId }) => `${name}+0+0+${topicId}`).sort(),
    );
    expect(await mappingOf(name)).toEqual(mappings);
  });

  it('does not overwrite what another program wrote', async () => {
    const name = freshName();
    await call('PUT', `${name}/_doc/${encodeURIComponent(`${name}+0+0`)}`, { by: 'other' });
    await write(partitionOf(name), { by: 'us' });
    await write(partitionOf(name), { by: 'us' });
    expect(Object.values(await documents(name))).toEqual([{ by: 'other' }, { by: 'us' }]);
  });

  it('keeps apart topics that are routed to one name at the same time', async () => {
    const name = freshName();
    const topics = ['east', 'north', 'west'];
    await Promise.all(topics.map((topic) => write(partitionOf(topic, topic), { topic }, { topic: name })));
    expect(Object.keys(await documents(name)).sort()).toEqual(topics.map((topic) => `${topic}+0+0`));
  });

  it('records its claim again before a commit if the note has been lost', async () => {
    const origin = partitionOf(freshName());
    const { deliver } = await openSink({ 'key.ignore': 'true' });
    await deliver(recordsOf(origin, [[null, { n: 0 }]]));
    await call('PUT', `${origin.topic}/_mapping`, { _meta: { team: 'search' } });
    await deliver(recordsOf(origin, [[null, { n: 1 }]], 1));
    expect((await mappingOf(origin.topic))._meta.headrace.plain_ids).toEqual({
      [origin.topic]: origin.topicId,
    });
  });
});
