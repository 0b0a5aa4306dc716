import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MAX_STORED_BYTES } from '../../../../worker/runtime/registry/limits.ts';
import { SCHEMAS_TOPIC } from '../../../../worker/runtime/registry/store/schema-topic.ts';
import { openBroker } from '../../../support/broker.ts';
import { openRegistry, record } from '../../../support/registry.ts';
import { restart } from '../../../support/restart.ts';

const numbered = (n, size = 0) => ({ ...record(), doc: `#${n}#${'x'.repeat(size)}` });
const purge = async ({ ask }, subject) => {
  await ask('DELETE', `/subjects/${subject}`);
  return ask('DELETE', `/subjects/${subject}?permanent=true`);
};

/** The cluster with some of its calls replaced. */
const tapped = (cluster, calls) => ({
  createTopic: (...args) => cluster.createTopic(...args),
  read: (...args) => cluster.read(...args),
  write: (records) => cluster.write(records),
  ...calls,
});

async function recordsIn(cluster) {
  const all = [];
  for (let offset = 0; ;) {
    const { records, nextOffset } = await cluster.read(SCHEMAS_TOPIC, 0, offset);
    if (nextOffset === offset) return all;
    all.push(...records);
    offset = nextOffset;
  }
}

describe("the registry's topic", () => {
  it('is made by the first write, as an internal and compacted one', async () => {
    const { cluster } = await openBroker();
    const { get, register } = await openRegistry(cluster);
    expect([await get('/subjects'), await register('s', '{')]).toEqual([[], 42201]);
    await expect(cluster.describeTopic(SCHEMAS_TOPIC)).rejects.toMatchObject({ kind: 'not-found' });
    await register('s', '"int"');
    expect(await cluster.describeTopic(SCHEMAS_TOPIC)).toMatchObject({
      internal: true,
      config: { 'cleanup.policy': 'compact' },
    });
  });

  it('gives no id again after a permanent delete, compaction and a kill', async () => {
    const home = await openBroker();
    const [writer, idle] = [await openRegistry(home.cluster), await openRegistry(home.cluster)];
    await writer.register('kept', numbered('kept'));
    await writer.register('gone', numbered(0));
    expect(await idle.get('/subjects')).toEqual(['gone', 'kept']);
    for (let n = 1; n <= 10; n++) await writer.register('gone', numbered(n, 900_000));
    await purge(writer, 'gone');
    // Only closed segments are compacted, and a tombstone outlives its first pass by a day.
    for (let pass = 0; pass < 3; pass++) {
      home.clock.now = Date.now() + (pass + 1) * 30 * 86_400_000;
      await home.broker.housekeeping.expire();
      await home.broker.housekeeping.compact();
    }
    const left = await recordsIn(home.cluster);
    expect(left.filter(({ value }) => value === null || value.includes('#1#'))).toEqual([]);

    await writer.register('late', numbered('kept'));
    expect(await idle.get('/subjects?deleted=true')).toEqual(['kept', 'late']);
    await restart(home, 'kill');
    const again = await openRegistry(home.cluster);
    expect(await again.get('/subjects?deleted=true')).toEqual(['kept', 'late']);
    expect(await again.get('/schemas/ids/12')).toBe(40403);
    expect(await again.register('gone', numbered('new'))).toBe(13);
  });

  it('is sound wherever a crash cuts the writes', async () => {
    for (let allowed = 0, wasCut = true; wasCut; allowed++) {
      const { cluster, close } = await openBroker();
      let budget = allowed;
      const write = async (records) => {
        const part = records.slice(0, Math.max(budget, 0));
        budget -= records.length;
        if (part.length > 0) await cluster.write(part);
        if (budget < 0) throw new Error('killed');
      };
      const dying = await openRegistry(tapped(cluster, { write }));
      const kept = await dying.register('a', numbered(1));
      const answered = [kept, await dying.register('b', numbered(2)), await dying.register('b', numbered(3))];
      await purge(dying, 'b');
      wasCut = budget < 0;

      const { get, register } = await openRegistry(cluster);
      if (kept !== 50001) expect((await get('/subjects/a/versions/1')).id).toBe(kept);
      for (const { id, schema } of await get('/schemas?deleted=true')) {
        expect(await get(`/schemas/ids/${id}`)).toEqual({ schema });
      }
      const fresh = await register('c', numbered(4));
      expect(fresh).toBeLessThanOrEqual(4);
      expect(answered).not.toContain(fresh);
      await close();
    }
  });

  it('stops at a record that it cannot read, and says which', async () => {
    const { cluster } = await openBroker();
    const { register, call } = await openRegistry(cluster);
    await register('s', '"int"');
    const [key, value] = [Buffer.from('k'), Buffer.from('{}')];
    await cluster.write([{ topic: SCHEMAS_TOPIC, timestamp: 0, key, value, headers: [] }]);
    expect((await call('GET', '/subjects')).body).toEqual({
      error_code: 50001,
      message: expect.stringContaining('offset 2'),
    });
  });

  it('refuses to grow past its size, and takes more after a delete', async () => {
    const registry = await openRegistry((await openBroker()).cluster);
    const size = 990_000;
    const fitting = Math.floor(MAX_STORED_BYTES / size);
    for (let n = 1; n <= fitting; n++) expect(await registry.register(`s${n}`, numbered(n, size))).toBe(n);
    expect(await registry.register('more', numbered(0, size))).toBe(42205);
    await purge(registry, 's1');
    expect(await registry.register('more', numbered(0, size))).toBe(fitting + 1);
  });
});

describe('rival workers', () => {
  const rivals = (cluster, count = 3) =>
    Promise.all(Array.from({ length: count }, () => openRegistry(cluster)));

  it('agree on one id and one version for each schema', async () => {
    const { cluster } = await openBroker();
    const workers = await rivals(cluster);
    const schemas = Array.from({ length: 8 }, (_, n) => numbered(n));
    const ids = await Promise.all(
      workers.map(async ({ register }, w) => {
        const order = w === 0 ? schemas.toReversed() : schemas;
        const given = await Promise.all(order.map((schema) => register('s', schema)));
        return w === 0 ? given.toReversed() : given;
      }),
    );
    expect(ids).toEqual([ids[0], ids[0], ids[0]]);
    expect(ids[0].toSorted()).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
    const { get } = await openRegistry(cluster);
    expect(await get('/subjects/s/versions')).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
    for (const [n, id] of ids[0].entries())
      expect(JSON.parse((await get(`/schemas/ids/${id}`)).schema)).toEqual(schemas[n]);
  });

  it('admit only one of several schemas that do not fit each other', async () => {
    const workers = await rivals((await openBroker()).cluster);
    const types = ['"int"', '"string"', '"boolean"'];
    const answers = await Promise.all(workers.map(({ register }, w) => register('s', types[w])));
    expect(answers.filter((answer) => answer === 409)).toHaveLength(2);
    expect(await workers[0].get('/subjects/s/versions')).toEqual([1]);
  });

  it('leave a log that reads the same whichever of its dead records compaction has taken', async () => {
    const { cluster } = await openBroker();
    const workers = await rivals(cluster);
    await Promise.all(
      workers.map(async (worker, w) => {
        for (let n = 0; n < 6; n++) {
          await worker.register(`s${n % 3}`, numbered(`${w}.${n}`));
          if (n === w + 1) await purge(worker, `s${w}`);
        }
      }),
    );
    const view = async ({ get }) => [await get('/schemas?deleted=true'), await get('/subjects?deleted=true')];
    const reading = (records) =>
      openRegistry({
        read: async (_topic, _partition, offset) => ({
          records: records.filter((each) => each.offset >= offset),
          nextOffset: records.at(-1).offset + 1,
        }),
      });
    const log = await recordsIn(cluster);
    const sequences = log.flatMap(({ value }) => (value ? JSON.parse(value).sequence : []));
    expect(new Set(sequences).size, 'some writes lost a race').toBeLessThan(sequences.length);

    const choices = fc.tuple(fc.integer({ min: 2, max: log.length }), fc.infiniteStream(fc.boolean()));
    await fc.assert(
      fc.asyncProperty(choices, async ([length, coins]) => {
        const prefix = log.slice(0, length);
        const follower = prefix.slice(0, 1);
        const live = await reading(follower);
        await view(live);
        follower.push(...prefix.slice(1));

        const dead = prefix.flatMap(({ key, value }) => (value ? [] : String(key)));
        const taken = new Set(dead.filter(() => coins.next().value));
        const compacted = prefix.filter(({ key }) => !taken.has(String(key)));
        expect(await view(await reading(compacted))).toEqual(await view(live));
      }),
      { seed: 1, numRuns: 200 },
    );
  });
});
