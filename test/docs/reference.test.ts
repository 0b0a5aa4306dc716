import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { REFERENCE_DIR, referencePages } from '../../scripts/config-reference.js';

it('has a config reference that is up to date (if not: npm run docs)', async () => {
  const written = fs
    .readdirSync(REFERENCE_DIR)
    .map((name) => [name, fs.readFileSync(path.join(REFERENCE_DIR, name), 'utf8')]);
  expect(Object.fromEntries(written)).toEqual(await referencePages());
});

it('links only to pages and headings that exist', () => {
  const root = path.resolve(import.meta.dirname, '../..');
  const pages = [
    'README.md',
    ...fs.readdirSync(`${root}/docs`, { recursive: true }).map((name) => `docs/${name}`),
  ].filter((name) => name.endsWith('.md'));
  const anchorsOf = (file) =>
    [...fs.readFileSync(file, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = pages.flatMap((page) =>
    [
      ...fs
        .readFileSync(path.join(root, page), 'utf8')
        .replace(/```[^]*?```|`[^`\n]*`/g, '')
        .matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g),
    ].flatMap(([link, target, anchor]) => {
      const file = path.resolve(root, target ? path.join(path.dirname(page), target) : page);
      return fs.existsSync(file) && (!anchor || anchorsOf(file).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});
