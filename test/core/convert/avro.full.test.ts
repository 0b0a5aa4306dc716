import fc from 'fast-check';
import { expect, it } from 'vitest';
import { fromMaven } from '../../servers/maven.ts';
import { identifiers, typedValues } from './arbitraries.ts';
import { changeEvent } from './change-event.ts';
import { struct } from './converters.ts';
import { throughJava } from './java.ts';
import { withRegistry } from './with-registry.ts';

const AVRO_VERSION = '1.11.4';
const classpath = fromMaven(`avro-${AVRO_VERSION}`, [`org.apache.avro:avro:${AVRO_VERSION}`]);

it.skipIf(!classpath)("agrees with Java's Avro on schemas and on bytes", async () => {
  const { converter, requests } = await withRegistry();
  const { write, read } = await converter('AvroConverter');
  // Java orders a map by hash, so each has at most one entry.
  const generated = fc.sample(typedValues({ names: identifiers, mapSize: 1 }), { seed: 8, numRuns: 600 });
  const cases = [
    ...generated.map(({ schema, value }, index) => ({
      schema: struct(['it', index % 3 === 0 ? { ...schema, defaultValue: value } : schema]),
      value: { it: value },
    })),
    changeEvent('postgresql'),
    { schema: null, value: { a: [1, 2.5, null, 'é'] } },
  ];
  const written = [];
  for (const [index, { schema, value }] of cases.entries()) {
    const bytes = await write(schema, value, `t${index}`);
    written.push({ bytes, text: JSON.parse(requests.at(-1).body).schema });
  }
  const lines = written.map(({ text, bytes }) =>
    [Buffer.from(text), bytes.subarray(5)].map((part) => part.toString('base64')).join(' '),
  );
  const answers = throughJava('Avro.java', [classpath], lines);
  expect(answers).toHaveLength(cases.length);
  for (const [index, { text, bytes }] of written.entries()) {
    const [theirText, plain, inBlocks] = answers[index].split(' ').map((part) => Buffer.from(part, 'base64'));
    // Java has its own spelling for floats and escapes, so the text is compared only where it has none.
    if (!/\\|"(float|double)".*"default"|connect.doc/.test(text) && !/\P{ASCII}/u.test(text))
      expect(text).toBe(String(theirText));
    expect(bytes.subarray(5)).toEqual(plain);
    expect((await read(Buffer.concat([bytes.subarray(0, 5), inBlocks]))).value).toEqual(cases[index].value);
  }
});
