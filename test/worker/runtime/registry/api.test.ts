import { describe, expect, it } from 'vitest';
import { openBroker } from '../../../support/broker.ts';
import { openRegistry, record } from '../../../support/registry.ts';

const open = async () => openRegistry((await openBroker()).cluster);
const a = { name: 'a', type: 'int' };
const [V1, V2] = [record(a), record(a, { name: 'b', type: 'int', default: 0 })];
const sent = (schema, more = {}) => ({ schema: JSON.stringify(schema), ...more });

describe('subjects and ids', () => {
  it('gives a schema one id in every subject, and serves it by every route', async () => {
    const { register, get, ask } = await open();
    expect([await register('s', V1), await register('s', V2), await register('t', V1)]).toEqual([1, 2, 1]);
    expect(await register('s', V1)).toBe(1);
    const second = { subject: 's', version: 2, id: 2, ...sent(V2) };
    for (const version of [2, -1, 'latest'])
      expect(await get(`/subjects/s/versions/${version}`)).toEqual(second);
    expect(await ask('POST', '/subjects/s', sent(V2))).toEqual(second);
    expect(await get('/subjects/s/versions')).toEqual([1, 2]);
    expect(await get('/subjects/s/versions/1/schema')).toBe(JSON.stringify(V1));
    expect(await get('/schemas/ids/1?fetchMaxId=true')).toEqual(sent(V1, { maxId: 2 }));
    expect(await get('/schemas/ids/1/schema')).toBe(JSON.stringify(V1));
    expect(await get('/schemas/ids/1/subjects')).toEqual(['s', 't']);
    expect(await get('/schemas/ids/2/versions')).toEqual([{ subject: 's', version: 2 }]);
    expect(await get('/subjects?subjectPrefix=t')).toEqual(['t']);
    expect(await get('/schemas?offset=1&limit=1')).toEqual([second]);
    expect(await get('/schemas?latestOnly=true&subjectPrefix=s')).toEqual([second]);
    expect(await get('/schemas/types')).toEqual(['JSON', 'PROTOBUF', 'AVRO']);
  });

  it('finds the id of each of two schemas that only normalizing makes the same', async () => {
    const { register } = await open();
    const [sorted, unsorted] = [
      { type: 'int', x: 1, y: 2 },
      { type: 'int', y: 2, x: 1 },
    ];
    expect([await register('a', sorted), await register('b', unsorted)]).toEqual([1, 2]);
    expect([await register('c', sorted), await register('d', unsorted)]).toEqual([1, 2]);
    expect(await register('e', unsorted, {}, '?normalize=true')).toBe(1);
  });

  it("answers mistakes with Confluent's codes", async () => {
    const { register, call } = await open();
    await register('s', V1);
    const cases = [
      [40401, 'GET', '/subjects/x/versions'],
      [40401, 'GET', '/subjects/x/versions/latest'],
      [40401, 'POST', '/subjects/x', sent(V1)],
      [40401, 'DELETE', '/subjects/x'],
      [40401, 'DELETE', '/config/s'],
      [40402, 'GET', '/subjects/s/versions/2'],
      [40402, 'POST', '/compatibility/subjects/s/versions/2', sent(V1)],
      [40403, 'GET', '/schemas/ids/2'],
      [40403, 'POST', '/subjects/s', sent(V2)],
      [40408, 'GET', '/config/s'],
      [40409, 'GET', '/mode/s'],
      [409, 'POST', '/subjects/s/versions', sent('string')],
      [409, 'POST', '/subjects/s/versions', sent({}, { schemaType: 'JSON' })],
      [42201, 'POST', '/subjects/s/versions', { schema: '{' }],
      [42201, 'POST', '/subjects/s/versions', {}],
      [42201, 'POST', '/subjects/s/versions', sent(V2, { schemaType: 'XML' })],
      [42201, 'POST', '/subjects/s/versions', sent(V2, { version: 5 })],
      [42201, 'POST', '/subjects/s/versions', sent(V2, { metadata: { properties: { owner: 'x' } } })],
      [42202, 'GET', '/subjects/s/versions/0'],
      [42203, 'PUT', '/config', { compatibility: 'SIDEWAYS' }],
      [42203, 'PUT', '/config', { compatibility: 'FULL', alias: 'x' }],
      [42204, 'PUT', '/mode', { mode: 'x' }],
      [42205, 'POST', '/subjects/s/versions', sent(V2, { id: 9 })],
      [42208, 'POST', '/subjects/a%00/versions', sent(V1)],
      [400, 'GET', '/subjects/%ff/versions'],
      [404, 'GET', '/nothing'],
      [405, 'PUT', '/subjects'],
    ];
    for (const [code, method, path, body] of cases) {
      expect(await call(method, path, body), `${method} ${path}`).toEqual({
        status: Number(String(code).slice(0, 3)),
        body: { error_code: code, message: expect.any(String) },
      });
    }
    expect(
      await register('s', V2, { id: -1, version: 0, metadata: null, ruleSet: { domainRules: [] } }),
    ).toBe(2);
  });

  it('deletes softly and then for good, and decodes old records in between', async () => {
    const { register, get, ask } = await open();
    const remove = (path) => ask('DELETE', `/subjects/s${path}`);
    await register('s', V1);
    await register('s', V2);
    await ask('PUT', '/config/s', { compatibility: 'FULL' });
    expect(await remove('/versions/2?permanent=true')).toBe(40407);
    expect([await remove('/versions/latest'), await remove('/versions/2')]).toEqual([2, 40406]);
    expect(await get('/subjects/s/versions/2')).toBe(40402);
    expect(await get('/subjects/s/versions?deleted=true')).toEqual([1, 2]);
    expect(await get('/subjects/s/versions?deletedOnly=true')).toEqual([2]);
    expect(await register('s', V2)).toBe(2);
    expect(await get('/subjects/s/versions?deleted=true')).toEqual([1, 3]);

    expect([await remove('?permanent=true'), await remove(''), await remove('')]).toEqual([
      40405,
      [1, 3],
      40404,
    ]);
    expect([await get('/subjects'), await get('/subjects?deleted=true')]).toEqual([[], ['s']]);
    expect([await get('/schemas/ids/1'), await get('/config/s')]).toEqual([sent(V1), 40408]);
    expect(await remove('?permanent=true')).toEqual([1, 3]);
    expect([await get('/schemas/ids/1'), await get('/subjects?deleted=true')]).toEqual([40403, []]);
    expect(await register('s', V1)).toBe(3);
  });

  it('keeps the subjects, ids and settings of a context apart', async () => {
    const { register, get, ask } = await open();
    expect([await register('s', V1), await register(':.eu:s', V2), await register(':.:s', V1)]).toEqual([
      1, 1, 1,
    ]);
    expect(await get('/contexts')).toEqual(['.', '.eu']);
    expect([await get('/subjects'), await get('/contexts/.eu/subjects')]).toEqual([
      [':.eu:s', 's'],
      [':.eu:s'],
    ]);
    expect(await get('/schemas/ids/1?subject=s')).toEqual(sent(V1));
    expect(await get('/schemas/ids/1?subject=:.eu:')).toEqual(sent(V2));
    expect(await get('/contexts/.eu/schemas/ids/1')).toEqual(sent(V2));
    await ask('PUT', '/config/:.eu:', { compatibility: 'NONE' });
    expect([await register(':.eu:s', '"int"'), await register('s', '"int"')]).toEqual([2, 409]);
  });
});

describe('references', () => {
  const inner = { type: 'fixed', name: 'Id', size: 4 };
  const references = (version) => ({ references: [{ name: 'Id', subject: 'id', version }] });
  const outer = record({ name: 'id', type: 'Id' });

  it('pins the latest version, writes it out on request, and finds the schema written out', async () => {
    const { register, get, ask } = await open();
    expect([await register('s', outer), await register('s', outer, references(1))]).toEqual([42201, 42201]);
    await register('id', inner);
    expect(await register('s', outer, references(-1))).toBe(2);
    expect(await get('/schemas/ids/2')).toEqual(sent(outer, references(1)));
    expect(await get('/subjects/id/versions/1/referencedby')).toEqual([2]);
    const whole = sent(record({ name: 'id', type: inner }));
    expect(await get('/schemas/ids/2?format=resolved')).toMatchObject(whole);
    expect(await ask('POST', '/subjects/s', whole)).toMatchObject({ id: 2 });
  });

  it('keeps a version for as long as a schema that can be fetched needs it', async () => {
    const { register, ask } = await open();
    await register('id', inner);
    await register('s', outer, references(1));
    const answers = [];
    for (const path of [
      'id',
      'id/versions/1',
      's',
      'id',
      'id?permanent=true',
      's?permanent=true',
      'id?permanent=true',
    ]) {
      answers.push(await ask('DELETE', `/subjects/${path}`));
    }
    expect(answers).toEqual([42206, 42206, [1], [1], 42206, [1], [1]]);
  });
});

describe('settings', () => {
  const field = (type, fallback?) => record({ name: 'f', type, default: fallback });
  // Each is a history and the schema that would follow it.
  const steps = {
    widened: [[field('int')], field('long')],
    narrowed: [[field('long')], field('int')],
    'unreadable from the first': [[record(), field('int', 0)], field('int')],
    'unreadable to the first': [[field('int'), field('int', 0)], record()],
  };

  it.each([
    ['NONE', [true, true, true, true]],
    ['BACKWARD', [true, false, true, true]],
    ['BACKWARD_TRANSITIVE', [true, false, false, true]],
    ['FORWARD', [false, true, true, true]],
    ['FORWARD_TRANSITIVE', [false, true, true, false]],
    ['FULL', [false, false, true, true]],
    ['FULL_TRANSITIVE', [false, false, false, false]],
  ])('checks and registers alike at %s', async (compatibility, expected) => {
    const { register, ask } = await open();
    expect(await ask('PUT', '/config', { compatibility })).toEqual({ compatibility });
    for (const [index, [history, next]] of Object.values(steps).entries()) {
      for (const schema of history) await register(`s${index}`, schema);
      const path = `/compatibility/subjects/s${index}/versions`;
      expect(await ask('POST', path, sent(next))).toEqual({ is_compatible: expected[index] });
      expect((await register(`s${index}`, next)) !== 409).toBe(expected[index]);
    }
  });

  it('checks against one version, and gives reasons when verbose', async () => {
    const { register, ask } = await open();
    const check = (version, schema) =>
      ask('POST', `/compatibility/subjects/s/versions/${version}?verbose=true`, sent(schema));
    expect(await check('latest', V1)).toEqual({ is_compatible: true, messages: [] });
    await register('s', record());
    await register('s', field('int', 0));
    expect((await check('latest', field('int'))).is_compatible).toBe(true);
    expect((await check(1, field('int'))).messages).toEqual([
      expect.stringMatching(/^READER_FIELD_MISSING_DEFAULT_VALUE at R\.f: .*writer: version 1/),
    ]);
    expect(await check(1, 'nope')).toEqual({
      is_compatible: false,
      messages: [expect.stringContaining('nope')],
    });
  });

  it("lays a subject's settings over the registry's", async () => {
    const { get, ask, register } = await open();
    expect(await get('/config')).toEqual({ compatibilityLevel: 'BACKWARD' });
    await ask('PUT', '/config', { compatibility: 'full' });
    expect(await get('/config/s?defaultToGlobal=true')).toEqual({ compatibilityLevel: 'FULL' });
    await ask('PUT', '/config/s', { compatibility: 'NONE' });
    await ask('PUT', '/config/s', { normalize: true });
    expect(await register('s', { type: 'int', y: 1, x: 2 })).toBe(
      await register('s', { type: 'int', x: 2, y: 1 }),
    );
    expect(await ask('DELETE', '/config/s')).toEqual({ compatibilityLevel: 'NONE', normalize: true });
    expect(await ask('DELETE', '/config')).toEqual({ compatibilityLevel: 'FULL' });
    expect(await get('/config/s?defaultToGlobal=true')).toEqual({ compatibilityLevel: 'BACKWARD' });
  });

  it('changes nothing while read-only, but answers a schema that it holds', async () => {
    const { ask, register } = await open();
    await register('s', V1);
    await ask('PUT', '/mode', { mode: 'READONLY' });
    expect([await register('s', V1), await register('s', V2)]).toEqual([1, 42205]);
    expect(await ask('DELETE', '/subjects/s')).toBe(42205);
    expect(await ask('PUT', '/config/s', { compatibility: 'NONE' })).toBe(42205);
    await ask('PUT', '/mode/s', { mode: 'READWRITE' });
    expect(await register('s', V2)).toBe(2);
    await ask('PUT', '/mode', { mode: 'READONLY_OVERRIDE' });
    expect(await register('s', record())).toBe(42205);
    expect(await ask('DELETE', '/mode/s')).toEqual({ mode: 'READWRITE' });
  });

  it('imports ids and versions in any order, any number of times, and never changes what one means', async () => {
    const { get, ask, register } = await open();
    await register('gone', '"int"');
    expect(await ask('PUT', '/mode', { mode: 'IMPORT' })).toBe(42205);
    expect(await ask('PUT', '/mode/s', { mode: 'IMPORT' })).toEqual({ mode: 'IMPORT' });
    await ask('DELETE', '/subjects/gone');
    await ask('DELETE', '/subjects/gone?permanent=true');
    for (let round = 0; round < 2; round++) {
      expect(await register('s', '"string"', { id: 500, version: 7 })).toBe(500);
      expect(await register('s', V1, { id: 40, version: 3 })).toBe(40);
    }
    for (const given of [{}, { id: 500 }, { id: 1 }, { id: 41, version: 3 }]) {
      expect(await register('s', V2, given)).toBe(42205);
    }
    expect(await register('s', '"int"', { id: 1 })).toBe(1);
    expect(await get('/subjects/s/versions')).toEqual([3, 7, 8]);
    expect(await register('other', V2)).toBe(501);
    expect(await ask('PUT', '/mode?force=true', { mode: 'IMPORT' })).toEqual({ mode: 'IMPORT' });
    expect(await register('last', '"null"', { id: 2 ** 31 - 1 })).toBe(2 ** 31 - 1);
    await ask('PUT', '/mode', { mode: 'READWRITE' });
    expect(await register('past', '"bytes"')).toBe(42205);
  });
});
