import fs from 'node:fs';
import { parse } from 'csv-parse/sync';
import { describe, expect, it } from 'vitest';
import connector from '../../../connectors/file-source/index.ts';
import { parseConfig } from '../../../core/sdk/index.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { driven, schemaJson } from './source.ts';

const HEADLESS = { 'csv.first.row.as.header': 'false' };

function csvFile(content, more = {}, pattern = 'in') {
  const dir = tempDir();
  fs.writeFileSync(`${dir}/in`, content);
  const config = { file: `${dir}/${pattern}`, topic: 't', format: 'csv', ...more };
  return { file: `${dir}/in`, config, ...driven(connector, config) };
}

async function read(content, config) {
  const source = csvFile(content, config);
  await source.once();
  return source.values();
}

it.each([
  ['1,"a|b|c"\n2,"d|e|f"\n', ',', false],
  ['1;"a,b,c"\n2;"d,e,f"\n', ';', false],
  ['1,2,3,4,a;b\n5,6,7,8,c;d\n', ',', false],
  [`id,style\n${'x,"a;b;c\nd;e;f\ng;h;i"\n'.repeat(20)}`, ',', true],
])('finds the separator of %j', async (content, delimiter, hasHeader) => {
  const rows = await read(content, hasHeader ? {} : HEADLESS);
  expect(rows.map(Object.values)).toEqual(parse(content, { delimiter, from: hasHeader ? 2 : 1 }));
});

it.each([
  ['1,5;2,5\n3,5;4,5\n', HEADLESS, /could be its separator/],
  ['1,a|b|c|d\n2,e|f|g|h\n', HEADLESS, /could be its separator/],
  ['Name, first;Price, EUR\nDoe, Jo;1,5\n', {}, /could be its separator/],
  ['name\nSmith, John\nDoe, Jane\n', {}, /title or the header/],
  ['n\n1.000\n', { 'value.schema': schemaJson({ n: 'INT32' }) }, /parser\.decimal\.mark/],
  ...[
    ['MM.dd.yyyy', '01.02.2026 10:00'],
    ['MM/dd/yyyy', '13/02/2026'],
  ].map(([pattern, text]) => [
    `at\n${text}\n`,
    { 'value.schema': schemaJson({ at: 'Timestamp' }), 'parser.timestamp.date.formats': pattern },
    /parser\.timestamp\.date\.formats/,
  ]),
])('makes no guess at %j', async (content, config, message) => {
  await expect(read(content, config)).rejects.toThrow(message);
});

describe.each(['in', '*'])('after a change of config, under %s', (pattern) => {
  const schema = (name) => ({ ...HEADLESS, 'value.schema': schemaJson({ [name]: 'STRING?', b: 'STRING' }) });

  it.each([
    ['format', { format: 'lines' }, { format: 'csv' }],
    ['separator', { 'csv.separator.char': ',' }, { 'csv.separator.char': ';' }],
    ['schema', schema('old'), schema('a')],
  ])('reads the next row by the new %s', async (_name, before, after) => {
    const source = csvFile('a;b\n1;2\n', before, pattern);
    await source.once();
    const count = source.records.length;
    Object.assign(source.config, after);
    fs.appendFileSync(source.file, '3;4\n');
    await source.once();
    await source.once();
    expect(source.values().slice(count)).toEqual([{ a: '3', b: '4' }]);
  });
});

it.each([
  ['csv.skip.lines', { 'csv.skip.lines': '1' }],
  ['csv.separator.char', { format: 'json', 'csv.separator.char': ';' }],
  ['parser.decimal.mark', { format: 'csv', 'parser.decimal.mark': 'comma' }],
])('refuses %s where it would do nothing', (key, config) => {
  expect(parseConfig(connector.config, { file: 'f', topic: 't', ...config }).errors).toMatchObject([{ key }]);
});
