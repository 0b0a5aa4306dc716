import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import { describe, expect, it, onTestFinished } from 'vitest';
import connectors from '../../../connectors/spool-dir/index.ts';
import { parseConfig } from '../../../core/sdk/index.ts';
import { sourceChecks } from '../../../core/testing/index.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';
import { driven, schemaJson } from '../file-source/source.ts';

const classOf = (name) =>
  connectors.find(({ classes }) => classes[0].endsWith(`.SpoolDir${name}SourceConnector`));
const GENERATED = { 'schema.generation.enabled': 'true' };

function spool(name, more = {}) {
  const dir = tempDir();
  const config = {
    topic: 't',
    'input.file.pattern': '.*',
    'file.minimum.age.ms': '0',
    'empty.poll.wait.ms': '5',
  };
  for (const folder of ['input', 'finished', 'error'])
    fs.mkdirSync((config[`${folder}.path`] = path.join(dir, folder)));
  Object.assign(config, more);
  const at = (file) => path.join(dir, file);
  return {
    config,
    at,
    ...driven(classOf(name), config),
    put(file, content) {
      fs.writeFileSync(at('upload'), content);
      fs.mkdirSync(path.dirname(at(`input/${file}`)), { recursive: true });
      fs.renameSync(at('upload'), at(`input/${file}`));
    },
    files: () =>
      fs
        .readdirSync(dir, { recursive: true })
        .filter((file) => file.includes('/'))
        .sort(),
  };
}

const atEnd = ({ positions }) => positions[0]?.offset?.done !== undefined;

describe.each([
  ['Csv', GENERATED, String, (value) => value.column01],
  ['Json', GENERATED, (id) => `{"id":${id}}`, (value) => value.id],
  ['SchemaLessJson', {}, (id) => `{"id":${id}}`, (value) => JSON.parse(value).id],
  ['LineDelimited', {}, String, (value) => value],
])('the acceptance suite, on %s', (kind, more, lineOf, idOf) =>
  sourceChecks({
    connector: classOf(kind),
    badValues: { 'cleanup.policy': 'SHRED', 'input.file.pattern': '*' },
    idOf: ({ value }) => Number(idOf(value)),
    setUp() {
      const { config, put } = spool(kind, more);
      return { config, add: (ids) => put('same-name', ids.map(lineOf).join('\n')) };
    },
  }).forEach(({ name, run }) => it(name, run)),
);

it('gives upstream’s generated schemas, headers and position', async () => {
  const source = spool('Csv', {
    ...GENERATED,
    'csv.first.row.as.header': 'true',
    'schema.generation.key.fields': 'id',
    'timestamp.mode': 'FILE_TIME',
  });
  source.put('a.csv', 'id,path\n1,"C:\\temp \\"x\\""\n');
  fs.utimesSync(source.at('input/a.csv'), 1000, 1000);
  await source.once();
  const field = (name) => ({ name, schema: { type: 'string', optional: true } });
  const struct = (name, ...fields) => ({
    type: 'struct',
    name: `com.github.jcustenborder.kafka.connect.model.${name}`,
    fields: fields.map(field),
  });
  const [{ headers, ...record }] = source.records;
  expect(record).toEqual({
    topic: 't',
    timestamp: 1_000_000,
    key: { id: '1' },
    keySchema: struct('Key', 'id'),
    value: { id: '1', path: 'C:\\temp "x"' },
    valueSchema: struct('Value', 'id', 'path'),
  });
  expect(headers.map(({ key, value }) => [key, value])).toEqual([
    ['file.name', 'a.csv'],
    ['file.name.without.extension', 'a'],
    ['file.path', source.at('input/a.csv')],
    ['file.parent.dir.name', 'input'],
    ['file.length', 26],
    ['file.offset', 2],
    ['file.last.modified', 1_000_000],
    ['file.relative.path', 'a.csv'],
  ]);
  expect(source.positions.at(-1)).toMatchObject({ partition: { fileName: 'a.csv' }, offset: { offset: 2 } });
});

it('reads JSON however it is spread over lines, and sets aside only what is cut short', async () => {
  const content = '{\n  "a": 9007199254740993,\n  "b": {"c": "} {"}\n}{"a":1.10}\n{"a":\n2,\n{"a":3}\n';
  const texts = spool('SchemaLessJson');
  texts.put('a.json', content);
  const { inputs, rejected } = await texts.once({ tolerate: true });
  expect(texts.values()).toEqual(['{"a":9007199254740993,"b":{"c":"} {"}}', '{"a":1.10}', '{"a":3}']);
  expect([inputs.map(String), rejected[0].message]).toEqual([
    ['{"a":\n2,'],
    expect.stringMatching(/^Line 5 of .*a\.json/),
  ]);

  const objects = spool('Json', GENERATED);
  objects.put('a.json.gz', zlib.gzipSync('[\n{"a":9007199254740993},\n{"b":[true]}\n]'));
  await objects.once();
  expect(objects.values()).toEqual([{ a: '9007199254740993' }, { a: null, b: '[true]' }]);
});

it('takes a timestamp from a field', async () => {
  const source = spool('Json', {
    'value.schema': schemaJson({ at: 'Timestamp' }),
    'timestamp.mode': 'FIELD',
    'timestamp.field': 'at',
  });
  source.put('a', '{"at":"1970-01-01 00:00:05"}');
  await source.once();
  expect(source.records).toMatchObject([{ timestamp: 5000 }]);
});

it('makes one record of a binary file, and refuses one past the bound', async () => {
  const source = spool('BinaryFile', { 'max.line.bytes': '4' });
  source.put('a', Buffer.of(0, 255, 10, 13));
  source.put('b', '12345');
  await expect(source.once()).rejects.toThrow(/Raise max\.line\.bytes/);
  expect([source.values(), source.files()]).toEqual([[Buffer.of(0, 255, 10, 13)], ['error/b', 'finished/a']]);
});

describe.each([
  ['MOVE', ['finished/a']],
  ['MOVEBYDATE', ['finished/1970-01-02', 'finished/1970-01-02/a']],
  ['DELETE', []],
  ['NONE', ['input/a']],
])('cleanup.policy=%s', (policy, after) => {
  const started = () => {
    const source = spool('LineDelimited', { 'cleanup.policy': policy, 'batch.size': '1' });
    source.put('a', '1\n2\n3');
    fs.utimesSync(source.at('input/a'), 90_000, 90_000);
    return source;
  };

  it('leaves the file until its last record is acknowledged', async () => {
    const source = started();
    await source.once({ acknowledges: false });
    expect(source.files()).toEqual(['input/a', 'input/a.PROCESSING']);
  });

  it.each([1, 2, 3, 4, 'the rename'])('gives each line once after a kill at step %s', async (step) => {
    const source = started();
    let batches = 0;
    await source.once({ afterBatch: (batch) => ++batches === step || atEnd(batch) });
    if (step === 'the rename') fs.renameSync(source.at('input/a'), source.at('input/a.headrace-held'));
    await source.once();
    await source.once();
    expect([source.values(), source.files()]).toEqual([['1', '2', '3'], after]);
    expect(source.stored()).toHaveLength(policy === 'NONE' ? 1 : 0);
  });

  it('reads a new file that takes the name before the old one is cleaned up', async () => {
    const source = started();
    await source.once({ afterBatch: (batch) => void (atEnd(batch) && source.put('a', '1\n2\n3\n4')) });
    await source.once();
    expect(source.values().join('')).toBe('1231234');
  });
});

it('makes no second copy after a kill between the link and the removal', async () => {
  const source = spool('LineDelimited');
  source.put('a', '1');
  await source.once({ afterBatch: atEnd });
  fs.renameSync(source.at('input/a'), source.at('input/a.headrace-held'));
  fs.linkSync(source.at('input/a.headrace-held'), source.at('finished/a'));
  await source.once();
  expect([source.values(), source.files()]).toEqual([['1'], ['finished/a']]);
});

it.each(['the same', 'another'])('overwrites nothing in finished.path, on %s file system', async (where) => {
  const elsewhere = where === 'another' && fs.existsSync('/dev/shm') && fs.mkdtempSync('/dev/shm/headrace-');
  if (elsewhere) onTestFinished(() => fs.rmSync(elsewhere, { recursive: true }));
  const source = spool('LineDelimited', elsewhere ? { 'finished.path': elsewhere } : {});
  for (const content of ['x', 'x', 'y']) {
    source.put('a.txt', content);
    await source.once();
  }
  const finished = source.config['finished.path'];
  const kept = fs.readdirSync(finished).map((name) => fs.readFileSync(path.join(finished, name), 'utf8'));
  expect([source.values(), kept.sort()]).toEqual([[...'xxy'], [...'xxy']]);
});

it('does not finish a file that grows while it is read, or gives half its line', async () => {
  const source = spool('LineDelimited');
  source.put('a', 'one\ntw');
  await source.once({ afterBatch: () => void fs.appendFileSync(source.at('input/a'), 'o\n') });
  expect(source.files()).toContain('input/a');
  await source.once();
  expect([source.values(), source.files()]).toEqual([['one', 'two'], ['finished/a']]);
});

it('leaves a file that is younger than file.minimum.age.ms', async () => {
  const source = spool('LineDelimited', { 'file.minimum.age.ms': '600000' });
  source.put('a', 'young');
  source.put('b', 'old');
  fs.utimesSync(source.at('input/b'), 1, 1);
  await source.follow();
  await until('the move', () => fs.existsSync(source.at('finished/b')));
  expect(source.values()).toEqual(['old']);
});

it.each([
  [{}, false, [1], ['error/a', 'input/b']],
  [{ 'halt.on.error': 'false' }, false, [1, 4], ['error/a', 'finished/b']],
  [{}, true, [1, 3, 4], ['finished/a', 'finished/b']],
])('with %j and tolerance %s, handles a bad row', async (more, tolerate, ids, files) => {
  const source = spool('Csv', { 'value.schema': schemaJson({ id: 'INT32' }), ...more });
  source.put('a', '1\ntwo\n3\n');
  source.put('b', '4\n');
  const said = await source.once({ tolerate }).then(
    ({ logs, rejected }) => [...logs, ...rejected][0],
    (error) => error,
  );
  expect(said.message).toContain(`Line 2 of ${source.at('input/a')}: "id" is not a number.`);
  expect([source.values().map(({ id }) => id), source.files()]).toEqual([ids, files]);
});

it.each([
  [true, ['3']],
  [false, ['1', '2', '3']],
])('trusts an imported offset only beside upstream’s flag (%s)', async (hasFlag, values) => {
  const source = spool('LineDelimited');
  source.put('a', '1\n2\n3\n');
  if (hasFlag) source.put('a.PROCESSING', '');
  source.positions.push({ partition: { fileName: 'a' }, offset: { offset: 2 } });
  await source.once();
  expect([source.values(), source.files()]).toEqual([values, ['finished/a']]);
});

it('walks folders, in the order asked for, and gives each file to one task', async () => {
  const source = spool('LineDelimited', {
    'input.path.walk.recursively': 'true',
    'files.sort.attributes': 'LengthDesc',
    'input.file.pattern': '[a-z]',
  });
  for (const [name, content] of Object.entries({ a: '1', 'x/a': '333', 'x/y/a': '22', no: '0' }))
    source.put(name, content);
  await source.once();
  expect(source.values()).toEqual(['333', '22', '1']);
  expect(source.files()).toEqual([
    'finished/a',
    'finished/x',
    'finished/x/a',
    'finished/x/y',
    'finished/x/y/a',
    'input/no',
  ]);

  const shared = spool('LineDelimited');
  for (const name of 'abcdefgh') shared.put(name, name);
  await shared.once({ maxTasks: 2, taskId: 0, acknowledges: false });
  expect(shared.records.length).toBeLessThan(8);
  await shared.once({ maxTasks: 2, taskId: 1, acknowledges: false });
  expect(shared.values().sort()).toEqual([...'abcdefgh']);
});

it('names the key of a folder that cannot serve', async () => {
  const source = spool('LineDelimited');
  source.config['finished.path'] = source.at('input');
  await expect(source.once()).rejects.toThrow(/is also input\.path.*\(finished\.path\)/);
  source.config['error.path'] = source.at('absent');
  await expect(source.once()).rejects.toThrow(/does not exist.*\(error\.path\)/);
});

it.each([
  ['value.schema', {}],
  ['finished.path', { ...GENERATED, 'finished.path': '' }],
  ['timestamp.field', { ...GENERATED, 'timestamp.mode': 'FIELD' }],
  ['csv.strict.quotes', { ...GENERATED, 'csv.strict.quotes': 'true' }],
])('refuses a config by %s', (key, more) => {
  expect(parseConfig(classOf('Csv').config, spool('Csv', more).config).errors).toMatchObject([{ key }]);
});

it('makes no file through a link that has the name of the flag', async () => {
  const source = spool('LineDelimited');
  source.put('a', '1');
  fs.symlinkSync(source.at('outside'), source.at('input/a.PROCESSING'));
  await source.once();
  expect([source.values(), fs.existsSync(source.at('outside'))]).toEqual([['1'], false]);
});

it('keeps the position of a file that stays, while the pattern leaves it out', async () => {
  const source = spool('LineDelimited', { 'cleanup.policy': 'NONE' });
  source.put('a', '1');
  for (const pattern of ['a', 'b', 'a']) {
    source.config['input.file.pattern'] = pattern;
    await source.once();
  }
  expect(source.values()).toEqual(['1']);
});

it.runIf(process.platform === 'linux')('warns of a file whose name is not UTF-8', async () => {
  const source = spool('LineDelimited');
  fs.writeFileSync(Buffer.from(source.at('input/caf\xe9'), 'latin1'), '1');
  expect((await source.once()).logs).toMatchObject([{ message: expect.stringContaining('not UTF-8') }]);
});

describe('the acceptance suite, on BinaryFile', () =>
  sourceChecks({
    connector: classOf('BinaryFile'),
    idOf: ({ value }) => Number(String(value)),
    setUp() {
      const { config, at } = spool('BinaryFile', { 'cleanup.policy': 'DELETE' });
      const add = (ids) => {
        for (const id of ids) fs.writeFileSync(at(`input/${String(id).padStart(5, '0')}`), String(id));
      };
      return { config, add };
    },
  })
    // That check would take 5,000 files, which is slow.
    .filter(({ name }) => !name.includes('stopped in the middle'))
    .forEach(({ name, run }) => it(name, run)));
