import fc from 'fast-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import {
  DATE_SCHEMA,
  Decimal,
  decimalSchema,
  MICRO_TIMESTAMP_SCHEMA,
  parseJson,
  stringifyJson,
  TIMESTAMP_SCHEMA,
} from '../../../core/sdk/index.ts';
import { optional, table } from '../../support/change-events.ts';
import { sinkRecord } from '../../support/task-context.ts';
import {
  call,
  callText,
  documents,
  freshName,
  hook,
  mappingOf,
  openSink,
  partitionOf,
  recordsOf,
  signal,
  struct,
} from './fixture.ts';

const tolerant = { tolerate: true };
const reasons = ({ rejected }) => rejected.map(({ error }) => error.message);

async function hits(index: string) {
  await call('POST', `${index}/_refresh`);
  const found = (await call('GET', `${index}/_search?size=100`)).hits.hits;
  return found.sort((a, b) => (a._index + a._id < b._index + b._id ? -1 : 1));
}

/** Removes, when the test ends, the data stream of this name and its template. */
export function asStream(name: string, template = `${name}-connector-datastream-template`): string {
  onTestFinished(async () => {
    await call('DELETE', `_data_stream/${name}`);
    await call('DELETE', `_index_template/${template}`);
  });
  return name;
}

/** The tests of where documents go, which are run against each kind of server. */
export function targetTests(): void {
  describe('data streams', () => {
    it("writes to type-dataset-topic under the user's template, each record once", async () => {
      const topic = freshName();
      const stream = asStream(`logs-shop-${topic}`, topic);
      const mappings = { properties: { level: { type: 'keyword' } } };
      await call('PUT', `_index_template/${topic}`, {
        index_patterns: [stream],
        data_stream: {},
        template: { mappings },
      });
      const config = { 'data.stream.type': 'LOGS', 'data.stream.dataset': 'shop', 'key.ignore': 'true' };
      const own = { level: 'warn', '@timestamp': '2020-01-01T00:00:00Z' };
      const records = recordsOf(partitionOf(topic), [
        [null, { level: 'info' }],
        [null, own],
        [null, {}],
      ]);
      const { deliver, seen, task } = await openSink(config);
      await deliver(records);
      await deliver(records);
      const stamp = { '@timestamp': '2023-11-14T22:13:20.000Z' };
      const expected = [{ ...stamp, level: 'info' }, own, stamp];
      const stored = await hits(stream);
      expect(stored.map((hit) => hit._source)).toEqual(expected);
      expect(seen.counters).toEqual({ 'replays skipped': 3 });
      expect((await mappingOf(stored[0]._index)).properties.level).toEqual({ type: 'keyword' });

      await call('POST', `${stream}/_update_by_query?refresh=true`, {
        script: 'ctx._source.level = "edited"',
      });
      await task.rewrite(records, signal);
      expect((await hits(stream)).map((hit) => hit._source)).toEqual(expected);
    });

    it('makes a template where none matches, and takes the time from the first listed field', async () => {
      const topic = freshName();
      const stream = asStream(`app-${topic}`);
      const config = {
        'data.stream.enabled': 'true',
        'data.stream.prefix': 'app',
        'data.stream.timestamp.field': 'sent,seen',
      };
      const valueSchema = struct({
        sent: DATE_SCHEMA,
        seen: MICRO_TIMESTAMP_SCHEMA,
        price: decimalSchema(0),
      });
      const price = new Decimal(2n, 0);
      const pairs = [
        [1, { sent: 1, seen: 5, price }],
        [2, { sent: null, seen: 5, price }],
      ];
      await (await openSink(config)).deliver(recordsOf(partitionOf(topic), pairs, 0, { valueSchema }));
      const stored = await hits(stream);
      expect(stored.map((hit) => hit._source['@timestamp'])).toEqual([
        '1970-01-02',
        '1970-01-01T00:00:00.000005Z',
      ]);
      expect((await mappingOf(stored[0]._index)).properties.price).toEqual({ type: 'double' });
    });

    it('keeps a second record of a key, and still knows a replay of both', async () => {
      const stream = asStream(freshName());
      const records = recordsOf(partitionOf(stream), [
        ['k', { v: 1 }],
        ['k', { v: 2 }],
      ]);
      for (let turn = 0; turn < 2; turn++)
        await (await openSink({ 'data.stream.enabled': 'true' })).deliver(records);
      expect((await hits(stream)).map(({ _id, _source }) => [_id, _source.v])).toEqual([
        ['k', 1],
        [`${stream}+0+1+${partitionOf(stream).topicId}`, 2],
      ]);
    });

    it('refuses a record that has none of the listed time fields', async () => {
      const stream = asStream(`logs-shop-${freshName()}`);
      const config = {
        'data.stream.type': 'logs',
        'data.stream.dataset': 'shop',
        'data.stream.timestamp.field': 'at',
      };
      const { deliver, seen } = await openSink(config, tolerant);
      await deliver(
        recordsOf(partitionOf(stream.slice('logs-shop-'.length)), [
          [1, { at: 5000 }],
          [2, { when: 1 }],
        ]),
      );
      expect(await documents(stream)).toEqual({ 1: { '@timestamp': 5000, at: 5000 } });
      expect(reasons(seen)).toEqual([expect.stringContaining('data.stream.timestamp.field')]);
    });
  });

  describe('existing resources', () => {
    const using = (usage, name) => ({
      'external.resource.usage': usage,
      'topic.to.external.resource.mapping': `t:${name}`,
    });

    it("writes to an alias's write index in the form that its mapping takes, and leaves that mapping alone", async () => {
      const alias = freshName();
      const mappings = { dynamic: 'false', properties: { at: { type: 'long' } } };
      await call('PUT', `${alias}-a`, { mappings, aliases: { [alias]: { is_write_index: true } } });
      await call('PUT', `${alias}-b`, { aliases: { [alias]: {} } });
      const valueSchema = struct({ at: TIMESTAMP_SCHEMA, more: { type: 'string' } });
      const { deliver } = await openSink(using('ALIAS_INDEX', alias));
      await deliver(recordsOf(partitionOf('t'), [[1, { at: 7, more: 'x' }]], 0, { valueSchema }));
      expect(await hits(alias)).toMatchObject([{ _index: `${alias}-a`, _source: { at: 7, more: 'x' } }]);
      expect([await mappingOf(`${alias}-a`), await mappingOf(`${alias}-b`)]).toEqual([mappings, {}]);
    });

    it('writes to an existing data stream', async () => {
      const stream = asStream(freshName());
      await (
        await openSink({ 'data.stream.enabled': 'true' })
      ).deliver(recordsOf(partitionOf(stream), [[1, { v: 1 }]]));
      await (
        await openSink(using('DATASTREAM', stream))
      ).deliver(recordsOf(partitionOf('t'), [[2, { v: 2 }]]));
      expect(await documents(stream)).toMatchObject({ 1: { v: 1 }, 2: { v: 2 } });
      const plain = (await openSink({}, tolerant)).deliver(recordsOf(partitionOf(stream), [[3, { v: 3 }]]));
      await expect(plain).rejects.toThrow('data.stream.enabled');
    });

    it('creates nothing, and names what is missing, of another kind or not mapped', async () => {
      const name = freshName();
      const write = async (usage, topic = 't') =>
        (await openSink(using(usage, name), tolerant)).deliver(recordsOf(partitionOf(topic), [[1, {}]]));
      await expect(write('INDEX')).rejects.toThrow(/does not exist.*topic\.to\.external/);
      expect(await call('GET', `${name}*`)).toEqual({});
      await call('PUT', name);
      await expect(hook('check', using('ALIAS_INDEX', name))).rejects.toThrow(
        'is an index, not an alias of indices',
      );
      await expect(write('DATASTREAM')).rejects.toThrow('is an index, not a data stream');
      await expect(write('INDEX', 'other')).rejects.toThrow('topic "other" has nowhere to go');
      await write('INDEX');
      expect(await documents(name)).toEqual({ 1: {} });
    });
  });

  describe('names, ids, routing and pipelines', () => {
    it('names indices by field and local date, and refuses a value that would address another', async () => {
      const name = freshName();
      const config = {
        'index.name': '{topic}-{value.region}-{value.at:yyyy.MM}',
        'index.name.timezone': 'Asia/Tokyo',
      };
      const at = '2024-01-31T20:00:00Z';
      const values = [
        { region: 'EU', at },
        { region: 'us', at: '2024-01-31' },
        { region: 'a,*', at },
        { at },
        { region: 'eu', at: 'soon' },
      ];
      const { deliver, seen } = await openSink(config, tolerant);
      await deliver(recordsOf(partitionOf(name), [...values.entries()]));
      expect((await hits(`${name}*`)).map((hit) => hit._index)).toEqual([
        `${name}-eu-2024.02`,
        `${name}-us-2024.01`,
      ]);
      expect(reasons(seen)).toEqual(
        ['a,*', 'value.region is absent', 'value.at is not a date'].map((text) =>
          expect.stringContaining(text),
        ),
      );
    });

    it('makes ids from several fields, as a key of those fields would', async () => {
      const name = freshName();
      const { deliver, seen } = await openSink({ 'document.id.fields': 'key.shop,value.id' }, tolerant);
      const pairs = [
        [{ shop: 1 }, { id: 7, v: 1 }],
        [{ shop: 1 }, { id: 7, v: 2 }],
        [{ shop: 2 }, { id: 7 }],
        [{ shop: 2 }, {}],
      ];
      await deliver(recordsOf(partitionOf(name), pairs));
      expect(await documents(name)).toEqual({
        '{"id":7,"shop":1}': { id: 7, v: 2 },
        '{"id":7,"shop":2}': { id: 7 },
      });
      expect(reasons(seen)).toEqual([expect.stringContaining('document.id.fields')]);
    });

    it.each([
      [{ 'routing.type': 'key' }, 'k'],
      [{ 'routing.type': 'value', 'routing.type.record.value.path': '/a~1b/0' }, '5'],
      [{ 'routing.field': 'header.tenant', 'write.method': 'upsert' }, 'acme'],
    ])('routes by %j', async (config, routing) => {
      const name = freshName();
      const headers = [{ key: 'tenant', schema: null, value: 'acme' }];
      await (
        await openSink(config)
      ).deliver(recordsOf(partitionOf(name), [['k', { 'a/b': [5] }]], 0, { headers }));
      expect(await hits(name)).toMatchObject([{ _id: 'k', _routing: routing }]);
    });

    it('deletes, keeps values and truncates in the shard that the key chooses', async () => {
      const t = table('t', { id: 'int32', body: optional('string') }, { prefix: freshName() });
      await call('PUT', t.topic, {
        settings: { number_of_shards: 3 },
        mappings: { _routing: { required: true } },
      });
      const { deliver } = await openSink({ 'cdc.mode': 'apply', 'routing.field': 'key.id' });
      const apply = (from, events) =>
        deliver(events.map((event, at) => sinkRecord(partitionOf(t.topic), from + at, event)));
      await apply(
        0,
        [1, 2].map((id) => t.create({ id, body: 'kept' })),
      );
      await apply(2, [t.delete({ id: 1 }), t.update({ id: 2, body: '__debezium_unavailable_value' })]);
      expect(await documents(t.topic)).toEqual({ 2: { id: 2, body: 'kept' } });
      await apply(4, [t.truncate()]);
      expect(await documents(t.topic)).toEqual({});
    });

    it('runs a pipeline, with every digit, and makes a dead letter only of the document that it fails', async () => {
      const name = freshName();
      const processors = [
        { fail: { if: 'ctx.bad == true', message: 'not wanted' } },
        { set: { field: 'seen', value: true } },
      ];
      await call('PUT', `_ingest/pipeline/${name}`, { processors });
      onTestFinished(async () => void (await call('DELETE', `_ingest/pipeline/${name}`)));
      const { deliver, seen } = await openSink({ 'ingest.pipeline': name }, tolerant);
      const exact = '0.12345678901234567891';
      await deliver(
        recordsOf(partitionOf(name), [
          [1, { n: Decimal.parse(exact) }],
          [2, { bad: true }],
        ]),
      );
      expect(await documents(name)).toEqual({ 1: { n: exact, seen: true } });
      expect(reasons(seen)).toEqual([expect.stringContaining('not wanted')]);
      const lost = (await openSink({ 'ingest.pipeline': 'absent' }, tolerant)).deliver(
        recordsOf(partitionOf(name), [[3, {}]]),
      );
      await expect(lost).rejects.toMatchObject({
        name: 'FatalError',
        message: expect.stringContaining('pipeline'),
      });
    });

    it("lets a header's version decide, and counts the older ones", async () => {
      const name = freshName();
      const { deliver, seen } = await openSink({ 'external.version.header': 'v' }, tolerant);
      await deliver(
        [5, '9007199254740993', 7, 'soon'].map((value, at) =>
          sinkRecord(partitionOf(name), at, {
            key: 'k',
            value: { at },
            headers: [{ key: 'v', schema: null, value }],
          }),
        ),
      );
      expect(parseJson(await callText('GET', `${name}/_doc/k`))).toMatchObject({
        _version: 9007199254740993n,
        _source: { at: 1 },
      });
      expect(seen.counters).toEqual({ 'older versions skipped': 1 });
      expect(reasons(seen)).toEqual([expect.stringContaining('external.version.header')]);
    });

    it('lets the server make ids', async () => {
      const name = freshName();
      const { deliver } = await openSink({ 'use.autogenerated.ids': 'true' });
      await deliver(
        recordsOf(partitionOf(name), [
          ['k', { v: 1 }],
          ['k', { v: 2 }],
        ]),
      );
      expect(Object.keys(await documents(name))).toEqual(Array(2).fill(expect.stringMatching(/^[\w-]{20}$/)));
    });
  });

  describe('plain JSON whose fields appear, vanish and change type', () => {
    it.each(['insert', 'upsert'])(
      'is stored exactly, or is a dead letter with its own bytes: %s',
      async (method) => {
        const name = freshName();
        const scalar = fc.constantFrom(
          null,
          true,
          7,
          1.5,
          '12',
          'text',
          '2024-02-29',
          9007199254740993n,
          10n ** 30n,
        );
        const field = fc.oneof(
          scalar,
          scalar,
          fc.array(scalar, { maxLength: 2 }),
          fc.record({ inner: scalar }),
        );
        const shape = fc.dictionary(fc.constantFrom('a', 'b', 'c', 'd', 'a.inner', '_id'), field, {
          maxKeys: 2,
          noNullPrototype: true,
        });
        const records = recordsOf(partitionOf(name), [
          ...fc.sample(shape, { seed: 1, numRuns: 150 }).entries(),
        ]);
        const { deliver, seen } = await openSink(
          { 'write.method': method, 'max.in.flight.requests': '1' },
          tolerant,
        );
        await deliver(records);

        await call('POST', `${name}/_refresh`);
        const stored = parseJson(await callText('GET', `${name}/_search?size=200`)).hits.hits;
        const fates = [
          ...stored.map(({ _id, _source }) => [Number(_id), stringifyJson(_source)]),
          ...seen.rejected.map(({ record }) => [record.stored.offset, record.stored.value.toString()]),
        ];
        expect(fates.sort(([a], [b]) => a - b)).toEqual(
          records.map(({ key, value }) => [key, stringifyJson(value)]),
        );
        expect(Math.min(stored.length, seen.rejected.length)).toBeGreaterThan(20);
      },
    );

    it('is warned of where a fraction meets a field that was guessed to be whole', async () => {
      const name = freshName();
      const { deliver, seen } = await openSink();
      await deliver(recordsOf(partitionOf(name), [[1, { item: [{ price: 1, weight: 0.5 }] }]]));
      await deliver(recordsOf(partitionOf(name), [[2, { item: [{ price: 1.5, weight: 2 }] }]], 1));
      expect(seen.logs).toEqual([
        { level: 'warn', message: expect.stringMatching(/^field "item.price".*whole number/) },
      ]);
      expect((await documents(name))[2]).toEqual({ item: [{ price: 1.5, weight: 2 }] });
    });
  });
}
