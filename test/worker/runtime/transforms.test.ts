import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { until } from '../../support/until.ts';
import { startWorker } from '../../support/worker.ts';

const APACHE = 'org.apache.kafka.connect.transforms';

/** `transforms=a,b` and each alias's keys, or the same for predicates. */
const listed = (kind, aliases) => ({
  [kind]: Object.keys(aliases).join(),
  ...Object.fromEntries(
    Object.entries(aliases).flatMap(([alias, own]) =>
      Object.entries(own).map(([key, text]) => [`${kind}.${alias}.${key}`, text]),
    ),
  ),
});

it("runs a source's chain, and stores the positions of batches that it drops whole", async () => {
  const { source, read, dir, stop } = await startWorker();
  const config = {
    count: '20',
    ...listed('predicates', { few: { type: `${APACHE}.predicates.TopicNameMatches`, pattern: '[0-2]' } }),
    ...listed('transforms', {
      spread: { type: 'io.confluent.connect.transforms.ExtractTopic$Value' },
      keep: { type: `${APACHE}.Filter`, predicate: 'few', negate: 'true' },
      wrap: { type: `${APACHE}.HoistField$Value`, field: 'n' },
      cast: { type: 'Cast$Value', spec: 'n:int32' },
      route: { type: 'RegexRouter', regex: '.*', replacement: 'out' },
    }),
  };
  await source('numbers', config);
  const noted = (file) => {
    const full = path.join(dir, 'numbers', file);
    return fs.existsSync(full) ? fs.readFileSync(full, 'utf8') : '';
  };
  await until('the last position to be acknowledged', () => noted('acknowledged').endsWith('20 '));
  expect((await read('out')).map(({ value }) => String(value))).toEqual(['{"n":0}', '{"n":1}', '{"n":2}']);

  await stop();
  const again = await startWorker({}, { dir });
  await again.source('numbers', { ...config, count: '25', 'predicates.few.pattern': '.*' });
  await until('the next batch', () => noted('acknowledged').endsWith('25 '));
  const values = (await again.read('out')).map(({ value }) => JSON.parse(value).n);
  expect(values).toEqual([0, 1, 2, 20, 21, 22, 23, 24]);
});

it("runs a sink's chain, and commits past what it drops or sets aside", async () => {
  const { sink, produce, read, flushed, committed } = await startWorker();
  const json = (value, headers = []) => ({ value: Buffer.from(JSON.stringify(value)), headers });
  const secret = [{ key: 'private', value: null }];
  await produce(
    't',
    json({ n: 1, pin: '12' }),
    json({ n: 300 }),
    json({ n: 3, pin: '34' }, secret),
    { value: null },
    { value: null },
  );
  await sink('out', {
    'errors.tolerance': 'all',
    'errors.deadletterqueue.topic.name': 'dead',
    ...listed('predicates', {
      gone: { type: 'RecordIsTombstone' },
      marked: { type: 'HasHeaderKey', name: 'private' },
    }),
    ...listed('transforms', {
      drop: { type: 'Filter', predicate: 'gone' },
      cast: { type: 'Cast$Value', spec: 'n:int8' },
      mask: { type: 'MaskField$Value', fields: 'pin', replacement: '**', predicate: 'marked' },
      place: { type: 'InsertField$Value', 'offset.field': 'at' },
    }),
  });
  await until('every offset to be committed', async () => (await committed('out'))[0] === 5);
  expect(flushed('out')).toEqual([
    { n: 1, pin: '12', at: 0 },
    { n: 3, pin: '**', at: 2 },
  ]);
  expect((await read('dead')).map(({ value }) => String(value))).toEqual(['{"n":300}']);
});

it('goes on past a topics.regex that would hang Java, and fails only a sink whose pattern gives up', async () => {
  const { sink, produce, flushed, taskIn } = await startWorker();
  await produce('a'.repeat(200), 'unwanted');
  await produce('aab', 'wanted');
  await sink('hopeless', { topics: '', 'topics.regex': '(a+)+\\1b' });
  await sink('nested', { topics: '', 'topics.regex': '(a+)+b' });
  expect((await taskIn('hopeless', 'FAILED')).trace).toMatch(/topics.regex .* too many steps/);
  await until('the other sink to deliver', () => flushed('nested').length > 0);
  expect(flushed('nested')).toEqual(['wanted']);
});
