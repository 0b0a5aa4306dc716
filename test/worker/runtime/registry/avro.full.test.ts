import { execFileSync } from 'node:child_process';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { examine } from '../../../../worker/runtime/registry/formats/examine.ts';
import { fromMaven } from '../../../servers/maven.ts';

const classpath = fromMaven('avro-1.11.4', ['org.apache.avro:avro:1.11.4']);
const PAIRS = 5_000;
const PRIMITIVES = ['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'];

/** Builds a schema from dice. Each place has dice of its own, so changing a few gives a near relative. */
function schemaFrom(die: (place: string) => number) {
  const pick = (place, choices) => choices[die(place) % choices.length];
  const build = (at: string, depth: number, enclosing: string[]) => {
    const kinds = ['primitive', 'primitive', 'annotated', 'enum', 'fixed', 'recursive'];
    const nested = ['record', 'record', 'record', 'union', 'union', 'array', 'map'];
    const kind = at === 'T' ? 'record' : pick(`${at} kind`, depth < 3 ? [...kinds, ...nested] : kinds);
    const inner = (step, around = enclosing) => build(at + step, depth + 1, around);
    const name = {
      name: pick(`${at} name`, [at, at, at, `${at}_x`]),
      namespace: pick(`${at} space`, ['n', 'n', 'm', '']),
      aliases: pick(`${at} aliases`, [undefined, [at], [`n.${at}`], [`m.${at}_x`], [`.${at}`]]),
      doc: pick(`${at} doc`, [undefined, 'a "doc"']),
    };
    switch (kind) {
      case 'primitive':
        return pick(`${at} primitive`, PRIMITIVES);
      case 'annotated':
        return { 'connect.name': 'x', type: pick(`${at} primitive`, PRIMITIVES) };
      case 'recursive':
        return enclosing.length > 0 ? pick(`${at} target`, enclosing) : 'int';
      case 'enum': {
        const symbols = pick(`${at} symbols`, [['A'], ['A', 'B'], ['B', 'A', 'C']]);
        return { type: kind, ...name, symbols, default: pick(`${at} fallback`, [undefined, 'A']) };
      }
      case 'fixed':
        return { type: kind, ...name, size: pick(`${at} size`, [1, 2]) };
      case 'array':
        return { type: kind, items: inner('e') };
      case 'map':
        return { type: kind, values: inner('e') };
      case 'union':
        return pick(`${at} branches`, [['u'], ['u', 'v'], ['v', 'u'], ['u', 'v', 'w']]).flatMap((step) =>
          inner(step),
        );
      default: {
        const around = name.namespace ? [...enclosing, `${name.namespace}.${name.name}`] : enclosing;
        const fields = pick(`${at} fields`, [['a'], ['a', 'b'], ['b', 'a'], ['a', 'b', 'c']]).map((step) => ({
          name: pick(`${at}${step} field`, [step, step, `${step}2`, `${step}3`]),
          aliases: pick(`${at}${step} was`, [undefined, [`${step}2`]]),
          type: inner(step, around),
          default: pick(`${at}${step} default`, [undefined, null]),
        }));
        // Java throws at a field that is its own alias.
        for (const field of fields) if (field.aliases?.includes(field.name)) field.aliases = [field.name[0]];
        return { fields, type: kind, ...name };
      }
    }
  };
  return JSON.stringify(build('T', 0, []));
}

function relatives(rolls: number[]): [string, string] {
  let next = 0;
  const roll = () => rolls[next++ % rolls.length];
  const dice = new Map<string, number>();
  const die = (place) => dice.get(place) ?? dice.set(place, roll()).get(place);
  const first = schemaFrom(die);
  const places = [...dice.keys()];
  for (let changes = 0; changes < 4; changes++) dice.set(places[roll() % places.length], roll());
  return [first, schemaFrom(die)];
}

describe.skipIf(!classpath)("Avro's Java library", () => {
  it('gives the same verdict and writes the same text for random pairs of schemas', async () => {
    const rolls = fc.noBias(fc.array(fc.nat(1_000_000), { minLength: 199, maxLength: 199 }));
    const pairs = fc.sample(rolls, { seed: 7, numRuns: PAIRS }).map(relatives);
    const program = path.join(import.meta.dirname, 'AvroVerdicts.java');
    const input = pairs.map((pair) => pair.join('\t')).join('\n');
    const output = execFileSync('java', ['-cp', classpath, program], {
      input,
      maxBuffer: 2 ** 28,
      stdio: 'pipe',
    });
    const theirs = String(output).trimEnd().split('\n');

    const source = (text) => ({ type: 'AVRO', text, references: [] });
    const counts = { COMPATIBLE: 0, INCOMPATIBLE: 0, INVALID: 0 };
    for (const [index, [reader, writer]] of pairs.entries()) {
      const against = { level: 'BACKWARD', versions: [{ version: 1, source: source(writer) }] };
      const { invalid, incompatibilities, text } = await examine({
        source: source(reader),
        normalize: false,
        against,
      });
      const verdict = invalid ? 'INVALID' : incompatibilities.length > 0 ? 'INCOMPATIBLE' : 'COMPATIBLE';
      counts[verdict]++;
      // Java drops the dot of an alias in no namespace, which changes its meaning. We keep it.
      const written = text?.replaceAll('[".T', '["T');
      expect(invalid ? verdict : `${verdict}\t${written}`, `${reader} reading ${writer}`).toBe(theirs[index]);
    }
    expect(Math.min(counts.COMPATIBLE, counts.INCOMPATIBLE)).toBeGreaterThan(PAIRS / 5);
    expect(counts.INVALID).toBeGreaterThan(0);
  });
});
