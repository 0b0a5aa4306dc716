import fc from 'fast-check';
import { Parser } from 'pg-protocol/dist/parser.js';
import { expect, it } from 'vitest';
import { CopyRowSplitter } from '../../../connectors/sql/postgres/copy-rows.ts';

function message(kind: string, body: string): Buffer {
  const header = Buffer.from(`${kind}0000`);
  header.writeUInt32BE(Buffer.byteLength(body) + 4, 1);
  return Buffer.concat([header, Buffer.from(body)]);
}

const text = fc
  .tuple(fc.string({ unit: 'grapheme' }), fc.nat(300))
  .map(([part, times]) => part.repeat(times % 7 ? 1 : times));
const anyMessage = fc.oneof(
  { weight: 8, arbitrary: text.map((row) => message('d', `${row.replaceAll('\n', '\\n')}\n`)) },
  fc.constantFrom(message('c', ''), message('N', 'Md\n\0\0'), message('C', 'COPY 1\0')),
);

it("gives what pg's parser gives, in the same order, however the packets are cut", () => {
  const property = fc.property(
    fc.array(anyMessage, { maxLength: 60, size: 'max' }),
    fc.array(fc.nat()),
    (messages, cuts) => {
      const stream = Buffer.concat(messages);
      const into =
        (seen) =>
        ({ name, chunk }) =>
          seen.push(chunk ? ['row', chunk.toString().slice(0, -1)] : [name]);
      const [plain, fast, parser] = [[], [], new Parser()];
      new Parser().parse(Buffer.from(stream), into(plain));

      const splitter = new CopyRowSplitter({
        row: (line) => fast.push(['row', line]),
        rest: (bytes) => parser.parse(bytes, into(fast)),
      });
      const ends = [...cuts.map((cut) => cut % (stream.length + 1)), stream.length].sort((a, b) => a - b);
      ends.forEach((end, at) => splitter.feed(Buffer.from(stream.subarray(ends[at - 1] ?? 0, end))));
      expect(fast).toEqual(plain);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});
