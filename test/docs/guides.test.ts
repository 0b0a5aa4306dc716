import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { headrace } from '../support/headrace.ts';
import { tempDir } from '../support/temp-dir.ts';

const root = path.resolve(import.meta.dirname, '../..');
const node = (args, cwd) => promisify(execFile)(process.execPath, args, { cwd });

function blocksOf(page: string): string[] {
  return [...fs.readFileSync(`${root}/docs/${page}`, 'utf8').matchAll(/```\w+\n([^]*?)```/g)].map(
    ([, text]) => text,
  );
}

function folderWith(files, { installed = false } = {}) {
  const cwd = tempDir();
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(`${cwd}/${name}`), { recursive: true });
    fs.writeFileSync(`${cwd}/${name}`, text);
  }
  if (installed) {
    fs.mkdirSync(`${cwd}/node_modules`);
    fs.symlinkSync(root, `${cwd}/node_modules/headrace`);
  }
  return cwd;
}

const [connector, properties, config, commands, transform, acceptance] = blocksOf('plugins.md');

it("runs the plugin guide's connector, of under 60 lines, by the guide's commands and with nothing installed", async () => {
  expect(connector.split('\n').length).toBeLessThan(60);
  const cwd = folderWith({
    'inbox.mjs': connector,
    'worker.properties': properties,
    'inbox.json': config,
    'inbox/1': 'one',
    'inbox/2': 'two',
  });
  const follow = async () => {
    const results = [];
    for (const line of commands.trim().split('\n'))
      results.push(await headrace(line.split(' ').slice(1), { cwd }));
    expect(results.map(({ code }) => code)).toEqual([0, 0]);
    return results[1].stdout;
  };
  expect(await follow()).toBe('one\ntwo\n');
  fs.writeFileSync(`${cwd}/inbox/3`, 'three');
  expect(await follow()).toBe('one\ntwo\nthree\n');
});

it("runs the guide's transform", async () => {
  const chain = { transforms: 's', 'transforms.s.type': 'Suffix', 'transforms.s.suffix': '-read' };
  const cwd = folderWith({
    'plugins/inbox.mjs': connector,
    'plugins/suffix.mjs': transform,
    'worker.properties': properties.replace('inbox.mjs', 'plugins'),
    'inbox.json': JSON.stringify({ ...JSON.parse(config), ...chain }),
    'inbox/1': 'one',
  });
  const [run, consume] = commands
    .replace('letters', 'letters-read')
    .trim()
    .split('\n')
    .map((line) => line.split(' ').slice(1));
  await headrace(run, { cwd });
  expect((await headrace(consume, { cwd })).stdout).toBe('one\n');
});

it("passes the guide's acceptance test", async () => {
  const cwd = folderWith({ 'inbox.mjs': connector, 'inbox.test.mjs': acceptance }, { installed: true });
  const { stdout } = await node(['--test', '--test-reporter=tap', 'inbox.test.mjs'], cwd);
  expect(stdout).toMatch(/# pass 5\n# fail 0/);
});

it("runs the library page's program, which then exits by itself and type-checks", async () => {
  const [program] = blocksOf('library.md');
  const cwd = folderWith(
    {
      'main.mjs': program,
      'main.mts': `${program}\n// @ts-expect-error\nawait worker.produce('t', [{ value: 1 }]);\n`,
    },
    { installed: true },
  );
  expect(await node(['main.mjs'], cwd)).toEqual({ stdout: 'copy done 2\n0 hello\n1 again\n', stderr: '' });
  expect(fs.readFileSync(`${cwd}/greetings.txt`, 'utf8')).toBe('hello\nagain\n');
  const flags = [
    '--noEmit',
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    '--typeRoots',
    `${root}/node_modules/@types`,
    '--types',
    'node',
  ];
  expect((await node([`${root}/node_modules/typescript/bin/tsc`, ...flags, 'main.mts'], cwd)).stdout).toBe(
    '',
  );
});
