import { describe, expect, it } from 'vitest';
import { Decimal, decimalSchema, NO_OFFSET, TIMESTAMP_SCHEMA } from '../../../core/sdk/index.ts';
import { optional, table } from '../../support/change-events.ts';
import { sinkRecord } from '../../support/task-context.ts';
import {
  call,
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

const byKey = (entries) =>
  Object.fromEntries(entries.map(({ key, cells }) => [key, Object.fromEntries(cells)]));

async function scanned(destination, target) {
  const entries = [];
  for await (const page of destination.scan(target)) entries.push(...page);
  return entries;
}

/** The tests of the hooks for preview, verify and rebuild, which are run against each kind of server. */
export function operatorTests(): void {
  describe('preview', () => {
    it('shows the mapping and each outcome, and creates nothing', async () => {
      const name = freshName();
      const valueSchema = struct({ at: TIMESTAMP_SCHEMA });
      const records = recordsOf(
        partitionOf(name),
        [
          [1, { at: 0 }],
          [2, null],
          [null, { at: 1 }],
        ],
        0,
        { valueSchema },
      );
      const { targets, outcomes } = await hook('preview', { 'behavior.on.null.values': 'ignore' }, records);
      expect(targets).toMatchObject([{ kind: 'index', name, exists: false }]);
      expect(JSON.parse(targets[0].definition)).toEqual({ properties: { at: { type: 'date' } } });
      expect(outcomes).toEqual([
        { action: 'index', target: name, key: '1', content: '{"at":"1970-01-01T00:00:00.000Z"}' },
        { skipped: 'it is a tombstone' },
        { refused: expect.stringContaining('key is null') },
      ]);
      for (const config of [{ 'key.ignore': 'true' }, { 'data.stream.enabled': 'true' }])
        expect((await hook('preview', config, records.slice(0, 1))).targets).toMatchObject([
          { exists: false },
        ]);
      expect(await call('GET', `${name}*`)).toEqual({});
    });
  });

  describe('verify', () => {
    it.each([
      ['insert', {}],
      ['upsert', { 'write.method': 'upsert' }],
      ['ids from offsets', { 'key.ignore': 'true' }],
      ['routing', { 'routing.field': 'value.inner.text' }],
    ])('finds in the index just what the records give, under %s', async (_, config) => {
      const name = freshName();
      const valueSchema = struct({
        big: { type: 'int64' },
        price: decimalSchema(2),
        ratio: { type: 'float64' },
        at: TIMESTAMP_SCHEMA,
        inner: struct({ text: { type: 'string' } }),
      });
      const pairs = [150n, 12345678901234567890n].map((cents, n) => [
        n,
        {
          big: 9007199254740993n,
          price: new Decimal(cents, 2),
          ratio: n * 1e21,
          at: -1,
          inner: { text: `é"${n}` },
        },
      ]);
      const records = recordsOf(partitionOf(name), pairs, 0, { valueSchema });
      await (await openSink(config)).deliver(records);
      const destination = await hook('inspect', config);
      const effects = await destination.effects(records);
      expect(byKey(await scanned(destination, name))).toEqual(byKey(effects));
      expect(effects[0].cells.get('big')).toBe('9007199254740993');

      const [first, second] = effects.map(({ key }) => key);
      await destination.remove(name, [first, 'absent']);
      expect(byKey(await destination.lookUp(name, [first, second]))).toEqual(byKey([effects[1]]));
    });

    it('lists more than a page, and nothing of a missing index', async () => {
      const name = freshName();
      const destination = await hook('inspect');
      expect(await scanned(destination, name)).toEqual([]);
      await call('PUT', name, { mappings: { dynamic: false } });
      const pairs = Array.from({ length: 25 }, (_, n) => [n, { text: 'x'.repeat(100_000) }]);
      await (await openSink()).deliver(recordsOf(partitionOf(name), pairs));
      const sizes = [];
      for await (const page of destination.scan(name)) sizes.push(page.length);
      expect(sizes).toEqual([10, 10, 5]);
    });

    it('names deletes, truncates and the values that an event leaves out', async () => {
      const t = table('t', { id: 'int32', body: optional('string') }, { prefix: freshName() });
      const events = [
        t.update({ id: 1, body: '__debezium_unavailable_value' }),
        t.delete({ id: 1 }),
        t.truncate(),
      ];
      const records = events.map((event, at) => sinkRecord(partitionOf(t.topic), at, event));
      expect(await (await hook('inspect', { 'cdc.mode': 'apply' })).effects(records)).toEqual([
        { kind: 'write', target: t.topic, key: '1', cells: new Map([['id', '1']]), keeps: ['body'] },
        { kind: 'delete', target: t.topic, key: '1' },
        { kind: 'truncate', target: t.topic },
      ]);
    });

    it("under a pipeline, tells a record's id and refuses to compare", async () => {
      const records = recordsOf(partitionOf(freshName()), [[1, { code: 'a' }]]);
      const destination = await hook('inspect', {
        'ingest.pipeline': 'enrich',
        'document.id.fields': 'value.code',
      });
      const [{ target, key }] = await destination.effects(records);
      expect(key).toBe('a');
      await expect(destination.lookUp(target, [key])).rejects.toThrow('ingest.pipeline');
    });

    it('refuses, naming the setting, where records cannot be found again', async () => {
      const [key, value] = ['use.autogenerated.ids', 'true'];
      const records = recordsOf(partitionOf(freshName()), [[1, {}]]);
      await expect(hook('inspect', { [key]: value }).then((each) => each.effects(records))).rejects.toThrow(
        key,
      );
    });

    it('rewrites over an edit, a delete and a later record, and the next record still wins', async () => {
      const origin = partitionOf(freshName());
      const name = origin.topic;
      const { task, deliver } = await openSink();
      const all = (v) => ['edited', 'deleted', 'later'].map((key) => [key, { v }]);
      await deliver(recordsOf(origin, all(1), 10));
      await call('PUT', `${name}/_doc/edited`, { v: 0 });
      await call('DELETE', `${name}/_doc/deleted`);
      await task.rewrite(recordsOf(origin, all(2), 5), signal);
      expect(await documents(name)).toEqual(Object.fromEntries(all(2)));
      await task.rewrite(
        all(3).map(([key, value]) => sinkRecord(origin, NO_OFFSET, { key, value })),
        signal,
      );
      expect(await documents(name)).toEqual(Object.fromEntries(all(3)));
      await deliver(recordsOf(origin, all(4), 13));
      expect(await documents(name)).toEqual(Object.fromEntries(all(4)));
    });
  });

  describe('rebuild', () => {
    it('makes an index like the old one, and moves the alias with its filter', async () => {
      const alias = freshName();
      const [old, into] = [`${alias}-1`, `${alias}-2`];
      const filter = { exists: { field: 'text' } };
      await call('PUT', old, {
        settings: { number_of_shards: 2, analysis: { analyzer: { whole: { tokenizer: 'keyword' } } } },
        mappings: { properties: { text: { type: 'text', analyzer: 'whole' } }, _meta: { owner: 'shop' } },
        aliases: { [alias]: { filter } },
      });
      const config = {
        'external.resource.usage': 'alias_index',
        'topic.to.external.resource.mapping': `t:${alias}`,
      };
      const write = async (settings, text) =>
        (await openSink(settings)).deliver(recordsOf(partitionOf('t'), [[1, { text }]]));
      await write(config, 'old');

      const rebuild = await hook('rebuild', config, { target: alias, into, config });
      expect(rebuild).toMatchObject({ alias, previous: [old] });
      expect(rebuild.finalConfig).toBeUndefined();
      expect(await mappingOf(into)).toEqual(await mappingOf(old));
      expect((await call('GET', into))[into].settings.index.number_of_shards).toBe('2');
      await write(rebuild.fillConfig, 'new');
      expect(await documents(alias)).toEqual({ 1: { text: 'old' } });
      await rebuild.swap();
      expect((await call('GET', `${alias}/_search`)).hits.hits).toMatchObject([{ _source: { text: 'new' } }]);
      expect(await call('GET', `_alias/${alias}`)).toEqual({ [into]: { aliases: { [alias]: { filter } } } });
      expect(await documents(old)).toEqual({ 1: { text: 'old' } });
    });

    it.each(['copied', 'adopted'])("leaves no note in a user's mapping that is %s", async (how) => {
      const target = freshName();
      const [into, alias, config] = [`${target}-2`, `${target}-live`, { 'key.ignore': 'true' }];
      const mappings = { properties: { n: { type: 'long' } } };
      for (const name of how === 'adopted' ? [target, into] : [target]) await call('PUT', name, { mappings });
      const records = recordsOf(partitionOf(target), [[null, { n: 1 }]]);
      const rebuild = await hook('rebuild', config, { target, into, alias, config });
      await (await openSink(rebuild.fillConfig)).deliver(records);
      await rebuild.swap();
      await (await openSink(rebuild.finalConfig)).deliver(records);
      expect(Object.values(await documents(alias))).toEqual([{ n: 1 }]);
      expect(await mappingOf(into)).toEqual(mappings);
    });

    it('needs an alias for a plain index, and keeps ids from offsets the same behind it', async () => {
      const target = freshName();
      const [into, alias, config] = [`${target}-2`, `${target}-live`, { 'key.ignore': 'true' }];
      const records = recordsOf(partitionOf(target), [[null, { n: 1 }]]);
      await (await openSink(config)).deliver(records);
      await expect(hook('rebuild', config, { target, into, config })).rejects.toThrow('--alias');
      await expect(hook('rebuild', config, { target, into: target, alias, config })).rejects.toThrow(
        'in use',
      );

      const rebuild = await hook('rebuild', config, { target, into, alias, config });
      await (await openSink(rebuild.fillConfig)).deliver(records);
      await expect(hook('rebuild', config, { target, into, alias, config })).rejects.toThrow(
        'holds documents',
      );
      await rebuild.swap();
      await (await openSink(rebuild.finalConfig)).deliver(records);
      expect(Object.values(await documents(alias))).toEqual([{ n: 1 }]);
    });
  });
}
