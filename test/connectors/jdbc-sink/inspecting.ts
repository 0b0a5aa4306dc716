import { expect, it, onTestFinished } from 'vitest';
import { Decimal, settingsFrom } from '../../../core/sdk/index.ts';
import { sinkRecord } from '../../support/task-context.ts';
import { confluent, freshName, signal, sink, struct } from './databases.ts';

const context = { connectorName: 'test', log: { debug() {}, info() {}, warn() {}, warnOnce() {} } };
const KEYED = {
  'insert.mode': 'upsert',
  'pk.mode': 'record_value',
  'pk.fields': 'tag,id',
  'auto.create': 'true',
};
const valueSchema = struct({
  ...{ id: 'int64', tag: 'string', f: 'float32', d: 'float64', flag: 'boolean', raw: 'bytes' },
  price: { type: 'bytes', name: 'org.apache.kafka.connect.data.Decimal', parameters: { scale: '2' } },
  at: { type: 'int64', name: 'org.apache.kafka.connect.data.Timestamp' },
  doc: { type: 'string', name: 'io.debezium.data.Json' },
});
const TAGS = ["it's", 'É\\ "😀",', '', '10', '9 '];
const valueOf = (at) => ({
  ...{
    id: 2n ** 60n + BigInt(at % 50),
    tag: TAGS[Math.floor(at / 50)],
    f: Math.fround(at / 7),
    d: at === 3 ? null : 1e-7 * at,
  },
  ...{ flag: at % 2 === 0, raw: Buffer.from([0, 255, at]), price: new Decimal(BigInt(at * 10), 2) },
  ...{ at: 1_700_000_000_123 + at, doc: '{"b": 1,   "a": [1.0]}' },
});

export function inspectingTests(database) {
  const setUp = (config = KEYED) => {
    const [db, topic] = [database(), freshName()];
    const settings = settingsFrom(confluent.config, { 'connection.url': db.url, ...config });
    const contents = Array.from({ length: 250 }, (_, at) => ({ value: valueOf(at), valueSchema }));
    const records = contents.map((content, at) =>
      sinkRecord({ topic, topicId: 'A'.repeat(22), partition: 0 }, at, content),
    );
    const inspect = async () => {
      const destination = await confluent.inspect(settings, context, signal);
      onTestFinished(() => destination.close());
      return destination;
    };
    return { db, topic, settings, contents, records, inspect };
  };
  const all = async (batches) => {
    const entries = [];
    for await (const batch of batches) entries.push(...batch);
    return entries;
  };
  const plain = (entries) => entries.map(({ key, cells }) => JSON.stringify([key, [...cells].sort()])).sort();

  it('says what each record leaves in a table, before there is one and after', async () => {
    const { db, topic, contents, records, inspect } = setUp();
    const early = await inspect();
    const foreseen = await early.effects(records);
    expect(await all(early.scan(topic))).toEqual([]);

    await (await sink(db, topic, KEYED)).put(contents);
    const destination = await inspect();
    const effects = await destination.effects(records);
    const keys = effects.map(({ key }) => key);
    expect([new Set(keys).size, plain(foreseen)]).toEqual([250, plain(effects)]);
    expect(plain(await all(destination.scan(topic)))).toEqual(plain(effects));
    expect(plain(await destination.lookUp(topic, keys))).toEqual(plain(effects));

    await destination.remove(topic, keys.slice(1));
    expect(await db.sql(`select tag from ${topic}`)).toEqual([["it's"]]);
  });

  it('previews the very statement that makes the table, and makes none', async () => {
    const { db, topic, settings, contents, records } = setUp();
    const { targets, outcomes } = await confluent.preview(
      settings,
      [records[0], { ...records[1], value: 5 }],
      context,
      signal,
    );
    expect(targets).toMatchObject([{ kind: 'table', name: topic, exists: false }]);
    expect(outcomes).toMatchObject([
      { action: 'upsert', target: topic, key: expect.stringContaining('1152921504606846976') },
      { refused: expect.stringContaining('no fields') },
    ]);
    await db.sql(targets[0].definition);
    await (await sink(db, topic, { ...KEYED, 'auto.create': 'false' })).put(contents);
    expect(await db.sql(`select count(*) from ${topic}`)).toEqual([['250']]);
  });

  it('says why a table with no key cannot be verified', async () => {
    const { records, inspect } = setUp({ 'auto.create': 'true' });
    await expect((await inspect()).effects(records)).rejects.toThrow(/no primary key.*pk\.mode/);
  });
}
