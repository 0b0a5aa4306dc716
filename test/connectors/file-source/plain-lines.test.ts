import fs from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Content } from '../../../connectors/file-source/content.ts';
import { UTF_8 } from '../../../connectors/file-source/encoding.ts';
import { LineReader } from '../../../connectors/file-source/line-reader.ts';
import { logFile } from './tail.ts';

const pieces = fc.oneof(
  { weight: 8, arbitrary: fc.constantFrom('a', 'line', '\n', '\n', '\r\n', '\r', '\0') },
  { weight: 1, arbitrary: fc.constantFrom('\xc3\xa9', '\xff', 'x'.repeat(33_000)) },
  { weight: 1, arbitrary: fc.constantFrom('some words\n'.repeat(3100), 'so\r\n'.repeat(8200)) },
);

async function readAll(file, reading, deliveredTo, isFinal) {
  const content = await Content.open(file);
  const reader = new LineReader({ content, head: Buffer.alloc(0) }, reading, deliveredTo);
  const all = [];
  for await (const piece of reader.read(content.opened, { limit: Infinity, isFinal })) all.push(piece);
  await content.close();
  return JSON.stringify(all, (_key, value) => (value instanceof Error ? value.message : value));
}

it('gives the rows, marks and errors that reading line by line gives', async () => {
  const { file } = logFile();
  const reading = fc.record({
    batchSize: fc.constantFrom(3, 2000),
    maxBytes: fc.constantFrom(4, 11, 2 ** 20),
  });
  await fc.assert(
    fc.asyncProperty(
      fc.array(pieces, { maxLength: 12 }),
      reading,
      fc.constantFrom(0, 0, 9),
      fc.boolean(),
      async (parts, limits, deliveredTo, isFinal) => {
        fs.writeFileSync(file, `ok${parts.join('')}`, 'latin1');
        // Only the one UTF-8 encoding takes the quick way, and a copy of it does not.
        const [quick, plain] = await Promise.all(
          [UTF_8, { ...UTF_8 }].map((charset) => readAll(file, { ...limits, charset }, deliveredTo, isFinal)),
        );
        expect(quick).toBe(plain);
      },
    ),
    { seed: 3, numRuns: 60 },
  );
});

it('keeps a bad line’s bytes whole while later parts of the file are read', async () => {
  const log = logFile();
  log.append(Buffer.from(`caf\xe9\n${'a line of text\n'.repeat(150_000)}`, 'latin1'));
  const { inputs } = await log.once({ tolerate: true });
  expect(inputs).toEqual([Buffer.from('caf\xe9', 'latin1')]);
});
