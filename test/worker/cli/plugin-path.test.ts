import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { headrace } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';

const plugin = (
  name,
) => `import { BadRecordError, defineConfig, defineConverter, defineTransform } from 'headrace/sdk';
export default [
  defineTransform({ classes: ['x.${name}'], config: defineConfig({}), create: () => ({
    apply(record) { if (record.value === 'bad') throw new BadRecordError('It is bad.'); return record; } }) }),
  defineConverter({ classes: ['x.${name}Converter'], config: defineConfig({}), create: () => ({
    serialize: (topic, schema, value) => Buffer.from(value.toUpperCase()) }) }),
];`;

async function runWith(files, pluginPath) {
  const cwd = tempDir();
  const tail = {
    'connector.class': 'FileStreamSource',
    file: 'in.txt',
    topic: 't',
    transforms: 'p',
    'transforms.p.type': 'Picky',
    'errors.tolerance': 'all',
  };
  const all = {
    'in.txt': 'good\nbad\nfine\n',
    'tail.json': JSON.stringify(tail),
    'w.properties': `plugin.path=${pluginPath}\nvalue.converter=Picky\n`,
    ...files,
  };
  for (const [name, text] of Object.entries(all)) {
    fs.mkdirSync(path.dirname(`${cwd}/${name}`), { recursive: true });
    fs.writeFileSync(`${cwd}/${name}`, text);
  }
  const run = await headrace(['run', 'tail.json', '--worker-config', 'w.properties', '--once'], { cwd });
  if (run.code !== 0) return run;
  const read = await headrace(
    ['consume', 't', '--data-dir', 'headrace-data', '--from-beginning', '--until-end'],
    { cwd },
  );
  return { ...run, topic: read.stdout };
}

const manifest = (fields) => JSON.stringify({ type: 'module', ...fields });

it.each([
  [
    'an installed package that brings another copy of the SDK',
    '@shop/picky',
    {
      'node_modules/@shop/picky/package.json': manifest({
        exports: { '.': { types: './no.d.ts', import: './lib/main.js' } },
      }),
      'node_modules/@shop/picky/lib/main.js': plugin('Picky'),
      'node_modules/headrace/package.json': manifest({ exports: { './sdk': './sdk.js' } }),
      'node_modules/headrace/sdk.js': 'throw new Error("the wrong copy")',
    },
  ],
  [
    'a folder of packages, files and jars',
    'plugins, /no/such/folder',
    {
      'plugins/package.json': manifest({ main: 'index.js' }),
      'plugins/picky/package.json': manifest({ main: 'main.js' }),
      'plugins/picky/main.js': plugin('Picky'),
      'plugins/other.js': plugin('Other'),
      'plugins/connector.jar': 'PK',
    },
  ],
])('loads a transform and a converter from %s', async (_, pluginPath, files) => {
  expect(await runWith(files, pluginPath)).toMatchObject({ code: 0, topic: 'GOOD\nFINE\n' });
});

it.each([
  ['is missing', {}, /"p.mjs" does not exist/],
  ['does not parse', { 'p.mjs': 'export default {' }, /p\.mjs cannot be loaded: Unexpected end/],
  [
    'exports something else',
    { 'p.mjs': 'export default { apply() {} }' },
    /p\.mjs cannot be loaded: its default export must come from defineSource/,
  ],
  [
    'lacks a method',
    { 'p.mjs': plugin('Picky').replace('create:', 'make:') },
    /x\.Picky has no "create" method/,
  ],
  [
    'takes a built-in name',
    { 'p.mjs': plugin('Picky').replace('x.PickyConverter', 'org.apache.kafka.connect.json.JsonConverter') },
    /and so does Headrace itself/,
  ],
])('says so when a plugin %s', async (_, files, message) => {
  expect(await runWith(files, 'p.mjs')).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});
