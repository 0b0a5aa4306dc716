import { randomBytes } from 'node:crypto';
import { expect, it, onTestFinished } from 'vitest';
import { storeConfig, storeLocation } from '../../../connectors/storage/config.ts';
import { openStore } from '../../../connectors/storage/open-store.ts';
import { settingsFrom } from '../../../core/sdk/index.ts';

export async function storeFrom(config) {
  const store = await openStore(storeLocation(settingsFrom(storeConfig, config)));
  onTestFinished(() => store.close());
  return store;
}

/** What every store does. `freshPlace` gives its settings, and a reader that is not the product's. */
export function storeContract(freshPlace) {
  async function fresh() {
    const place = await freshPlace();
    return { place, store: await storeFrom({ ...place.config, 's3.part.size': String(5 * 2 ** 20) }) };
  }

  it('shows a file under its name only once it is published, whole, however often that is asked', async () => {
    const { place, store } = await fresh();
    const pieces = [3 * 2 ** 20 + 1, 0, 8 * 2 ** 20, 7].map((size) => randomBytes(size));
    const [large, small] = [store.stage('_staged/large.tmp'), store.stage('_staged/small.tmp')];
    await small.append([Buffer.from('a')]);
    await large.append(pieces.slice(0, 2));
    await small.append([Buffer.from('b')]);
    await large.append([pieces[2]]);
    await Promise.all([large.seal([pieces[3]]), small.seal([Buffer.from('c')])]);
    expect(await store.exists('t/large')).toBe(false);

    for (let round = 0; round < 2; round++) {
      await Promise.all([store.publish(large.path, 't/large'), store.publish(small.path, 't/p=1/small')]);
    }
    expect((await place.keys()).sort()).toEqual(['t/large', 't/p=1/small']);
    expect((await place.read('t/large')).equals(Buffer.concat(pieces))).toBe(true);
    expect(String(await place.read('t/p=1/small'))).toBe('abc');
    expect(await store.readBytes('t/large', { start: 5, end: 9 })).toEqual(pieces[0].subarray(5, 9));
    expect(await store.size('t/large')).toBe(11 * 2 ** 20 + 8);
  });

  it('lets exactly one of several rivals create a file', async () => {
    const { place, store } = await fresh();
    const rivals = ['a', 'b', 'c', 'd'];
    const won = await Promise.all(
      rivals.map((name) => store.createIfAbsent('m/1.json', name, `s/${name}.tmp`)),
    );
    expect(rivals.filter((_, at) => won[at])).toEqual([await store.read('m/1.json')]);
    expect(await store.createIfAbsent('m/1.json', await store.read('m/1.json'), 's/e.tmp')).toBe(false);
    expect(await place.keys()).toEqual(['m/1.json']);
  });

  it('keeps names with signs that URLs treat specially', async () => {
    const { place, store } = await fresh();
    const names = ['t+0+1.json', 'a b', 'x=%2F%', 'größe?op=DELETE&a#b', 'semi;colon'];
    for (const name of names) {
      const staged = store.stage(`_headrace+/${name}.tmp`);
      await staged.seal([Buffer.from(name)]);
      await store.publish(staged.path, `${name}/${name}`);
      expect(await store.list(name)).toEqual([name]);
      expect(await store.read(`${name}/${name}`)).toBe(name);
    }
    expect((await place.keys()).sort()).toEqual(names.map((name) => `${name}/${name}`).sort());
  });

  it('lists, walks, replaces and sweeps, and knows what is absent', async () => {
    const { place, store } = await fresh();
    await store.check('not/yet');
    expect([await store.list('none'), await store.read('none'), await store.size('none')]).toEqual([
      [],
      undefined,
      undefined,
    ]);
    await store.remove('none');
    const names = Array.from({ length: 25 }, (_, at) => `f+${at}`);
    await Promise.all([...names, 'deep/er'].map((name) => store.put(`d/${name}`, Buffer.from('one'))));
    await store.put('d/deep/er', Buffer.from('other'));
    expect((await store.list('d')).sort()).toEqual([...names, 'deep'].sort());

    await store.sweep('d', (name) => /^f\+\d\d$/.test(name));
    const walked = new Map();
    for await (const { path, bytes } of store.walk('')) walked.set(path, bytes);
    expect(walked).toEqual(
      new Map([...names.slice(0, 10).map((name) => [`d/${name}`, 3]), ['d/deep/er', 5]]),
    );
    expect((await place.keys()).sort()).toEqual([...walked.keys()].sort());
  });

  it('does not seal the rest of a file whose start a new owner has swept away', async () => {
    const { place, store } = await fresh();
    const staged = store.stage('s/1.tmp');
    await staged.append([randomBytes(6 * 2 ** 20)]);
    await (await storeFrom(place.config)).sweep('s', () => true);
    await expect(staged.seal([Buffer.from('end')])).rejects.toMatchObject({ name: 'TransientError' });
    expect(await place.keys()).toEqual([]);
  });
}
