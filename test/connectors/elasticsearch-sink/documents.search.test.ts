import { describe, expect, it } from 'vitest';
import {
  DATE_SCHEMA,
  Decimal,
  decimalSchema,
  FatalError,
  MICRO_TIMESTAMP_SCHEMA,
  parseJson,
  TIME_SCHEMA,
  TIMESTAMP_SCHEMA,
} from '../../../core/sdk/index.ts';
import { until } from '../../support/until.ts';
import {
  call,
  callText,
  documents,
  freshName,
  mappingOf,
  openSink,
  partitionOf,
  recordsOf,
  signal,
  struct,
  url,
} from './fixture.ts';

const rowSchema = struct({
  day: DATE_SCHEMA,
  at: TIMESTAMP_SCHEMA,
  micros: MICRO_TIMESTAMP_SCHEMA,
  time: TIME_SCHEMA,
  total: decimalSchema(2),
  big: { type: 'int64' },
  stock: { type: 'int32', optional: true, defaultValue: 5 },
  name: { type: 'string' },
});
const row = {
  day: 19_782,
  at: -86_400_000,
  micros: 1_709_210_096_123_456,
  time: 2000,
  total: Decimal.parse('123456789012345678901.25'),
  big: 9_007_199_254_740_993n,
  stock: null,
  name: 'Größe "XL"\n🎵',
};

describe.skipIf(!url)('documents and mappings', () => {
  it('makes dates, timestamps and decimals searchable, with every digit in _source', async () => {
    const name = freshName();
    const { deliver } = await openSink();
    await deliver(recordsOf(partitionOf(name), [[1, row]], 0, { valueSchema: rowSchema }));

    expect(await callText('GET', `${name}/_source/1`)).toBe(
      '{"day":"2024-02-29","at":"1969-12-31T00:00:00.000Z","micros":"2024-02-29T12:34:56.123456Z","time":2000,' +
        '"total":123456789012345678901.25,"big":9007199254740993,"stock":null,"name":"Größe \\"XL\\"\\n🎵"}',
    );
    const filter = [
      { range: { day: { gte: '2024-02-29', lt: '2024-03-01' } } },
      { range: { at: { gte: '1969-12-31', lt: '1970-01-01' } } },
      { range: { micros: { gte: '2024-02-29T12:34:56Z', lt: '2024-02-29T12:34:57Z' } } },
      { range: { time: { gte: '1970-01-01T00:00:02Z', lt: '1970-01-01T00:00:03Z' } } },
      { range: { total: { gt: 1.2e20, lt: 1.3e20 } } },
      { match: { name: 'größe' } },
    ];
    expect(Object.keys(await documents(name, { bool: { filter } }))).toEqual(['1']);
    expect(await documents(name, { term: { stock: 5 } })).toEqual({});
  });

  it('keeps every digit through an upsert, and merges fields', async () => {
    const name = freshName();
    const { deliver } = await openSink({ 'write.method': 'UPSERT' });
    await deliver(recordsOf(partitionOf(name), [[1, row]], 0, { valueSchema: rowSchema }));
    await deliver(recordsOf(partitionOf(name), [[1, { name: 'new' }]], 1));
    expect(parseJson(await callText('GET', `${name}/_source/1`))).toMatchObject({
      total: '123456789012345678901.25',
      big: 9_007_199_254_740_993n,
      name: 'new',
    });
    expect(Object.keys(await documents(name, { range: { total: { gt: 1.2e20 } } }))).toEqual(['1']);
  });

  it('keeps the digits and odd field names of plain JSON', async () => {
    const name = freshName();
    const json = '{"2020":1,"constructor":{"__proto__":2},"order id":[null,true]}';
    const long = '{"big":9007199254740993,"exact":0.12345678901234567890123}';
    const { deliver } = await openSink({ 'connection.compression': 'true' });
    await deliver(
      recordsOf(partitionOf(name), [
        ['a', parseJson(json)],
        ['b"\n/', parseJson(long)],
      ]),
    );
    expect(await callText('GET', `${name}/_source/a`)).toBe(json);
    expect(await callText('GET', `${name}/_source/b%22%0A%2F`)).toBe(long);
  });

  it('adds the fields of a later schema to a mapping of its own', async () => {
    const name = freshName();
    const write = async (offset, value, fields) =>
      (await openSink()).deliver(
        recordsOf(partitionOf(name), [[offset, value]], offset, {
          valueSchema: struct({ inner: struct(fields) }),
        }),
      );
    await write(0, { inner: { n: 1 } }, { n: { type: 'int16' } });
    await write(
      1,
      { inner: { n: 1, price: new Decimal(3n, 0) } },
      { n: { type: 'int64' }, price: decimalSchema(0) },
    );
    expect((await mappingOf(name)).properties.inner.properties).toEqual({
      n: { type: 'short' },
      price: { type: 'double' },
    });
  });

  it("leaves the user's mapping alone, and gives numbers to fields that take only numbers", async () => {
    const name = freshName();
    const mappings = {
      dynamic: 'false',
      properties: {
        name: { type: 'keyword' },
        at: { type: 'long' },
        day: { type: 'date', format: 'epoch_millis' },
      },
    };
    await call('PUT', name, { mappings });
    await (await openSink()).deliver(recordsOf(partitionOf(name), [[1, row]], 0, { valueSchema: rowSchema }));
    expect(await mappingOf(name)).toEqual(mappings);
    expect((await documents(name))[1]).toMatchObject({ at: -86_400_000, day: Date.UTC(2024, 1, 29) });
  });

  it('lets an index template decide the mapping', async ({ onTestFinished }) => {
    const name = freshName();
    const template = { mappings: { properties: { name: { type: 'keyword' } } } };
    await call('PUT', `_index_template/${name}`, { index_patterns: [name], template });
    onTestFinished(() => call('DELETE', `_index_template/${name}`));
    const valueSchema = struct({ name: { type: 'string' } });
    await (await openSink()).deliver(recordsOf(partitionOf(name), [[1, { name: 'x' }]], 0, { valueSchema }));
    expect(await mappingOf(name)).toEqual(template.mappings);
  });

  it('writes maps as objects or as entries', async () => {
    const [compact, spelt] = [freshName(), freshName()];
    const map = (keys) => ({ type: 'map', keys: { type: keys }, values: DATE_SCHEMA });
    const valueSchema = struct({ named: map('string'), numbered: map('int32') });
    const value = { named: new Map([['a', 0]]), numbered: new Map([[7, 1]]) };
    await (await openSink()).deliver(recordsOf(partitionOf(compact), [[1, value]], 0, { valueSchema }));
    const { deliver } = await openSink({ 'compact.map.entries': 'false' });
    await deliver(recordsOf(partitionOf(spelt), [[1, value]], 0, { valueSchema }));
    const numbered = [{ key: 7, value: '1970-01-02' }];
    expect(await documents(compact)).toEqual({ 1: { named: { a: '1970-01-01' }, numbered } });
    expect(await documents(spelt)).toEqual({ 1: { named: [{ key: 'a', value: '1970-01-01' }], numbered } });
  });

  it('gives struct keys stable ids, and deletes on their tombstones', async () => {
    const name = freshName();
    const { deliver } = await openSink({ 'behavior.on.null.values': 'delete' });
    const origin = partitionOf(name);
    await deliver(
      recordsOf(origin, [
        [{ id: 7 }, { n: 1 }],
        [{ shop: 1, id: 7 }, { n: 2 }],
        [{ shop: 2, id: 7 }, { n: 3 }],
      ]),
    );
    await deliver(
      recordsOf(
        origin,
        [
          [{ id: 7, shop: 2 }, null],
          ['never written', null],
          [null, null],
        ],
        3,
      ),
    );
    expect(await documents(name)).toEqual({ 7: { n: 1 }, '{"id":7,"shop":1}': { n: 2 } });
  });

  it('indexes within linger.ms, with no flush', async () => {
    const name = freshName();
    const { task } = await openSink();
    await task.write(recordsOf(partitionOf(name), [[1, { n: 1 }]]), signal);
    const found = await until('the document', async () => (await call('GET', `${name}/_doc/1`))._source);
    expect(found).toEqual({ n: 1 });
  });
});

describe.skipIf(!url)('bad records', () => {
  const conflicting = [
    [1, { n: 1 }],
    [2, { n: 'two' }],
    [3, { n: 3 }],
  ];
  async function indexOfNumbers() {
    const name = freshName();
    await call('PUT', name, { mappings: { properties: { n: { type: 'long' } } } });
    return name;
  }

  it.each([
    { 'write.method': 'insert' },
    { 'write.method': 'upsert' },
    { 'behavior.on.malformed.documents': 'warn' },
  ])("makes a dead letter of only the conflicting document, with the server's reason: %o", async (config) => {
    const name = await indexOfNumbers();
    const { deliver, seen } = await openSink(config, { tolerate: true });
    await deliver(recordsOf(partitionOf(name), conflicting));
    expect(await documents(name)).toEqual({ 1: { n: 1 }, 3: { n: 3 } });
    expect(seen.rejected.map(({ record }) => record.stored.offset)).toEqual([1]);
    expect(seen.rejected[0].error.message).toMatch(/mapper_parsing_exception.*field \[n\] of type \[long\]/);
  });

  it('asks for a flush, and fails it, when a refused document is not tolerated', async () => {
    const { task, seen } = await openSink();
    await task.write(recordsOf(partitionOf(await indexOfNumbers()), conflicting), signal);
    await until('a flush request', () => seen.flushRequests > 0);
    await expect(task.flush(new Map(), 'interval', signal)).rejects.toThrow(FatalError);
  });

  it('drops and counts bad records when told to', async () => {
    const name = await indexOfNumbers();
    const config = { 'behavior.on.malformed.documents': 'warn', 'drop.invalid.message': 'true' };
    const { deliver, seen } = await openSink(config);
    await deliver(recordsOf(partitionOf(name), [...conflicting, [null, { n: 4 }]]));
    expect(Object.keys(await documents(name))).toEqual(['1', '3']);
    expect(seen.counters).toEqual({ 'records dropped': 2 });
    expect(seen.logs.map(({ level }) => level)).toEqual(['warn', 'warn']);
  });

  it('rejects records that cannot be documents, naming the setting to change', async () => {
    const name = freshName();
    const origin = partitionOf(name);
    const { deliver, seen } = await openSink({}, { tolerate: true });
    await deliver([
      ...recordsOf(origin, [
        [null, {}],
        ['', {}],
        ['é'.repeat(257), {}],
        [1, '{"text":1}'],
        [2, null],
        [3, { n: 3 }],
      ]),
      ...recordsOf(origin, [[4, {}]], 6, { topic: `${name},*` }),
    ]);
    expect(seen.rejected.map(({ error }) => error.message)).toEqual(
      [
        /null.*key\.ignore/,
        /empty/,
        /512 bytes/,
        /value\.converter/,
        /behavior\.on\.null\.values/,
        /topic\.index\.map/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(await documents(name)).toEqual({ 3: { n: 3 } });
  });
});
