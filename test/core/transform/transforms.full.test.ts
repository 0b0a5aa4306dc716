import { isDeepStrictEqual } from 'node:util';
import { beforeAll, describe, expect, it } from 'vitest';
import { BadRecordError, Decimal, FatalError } from '../../../core/sdk/index.ts';
import { PREDICATES, TRANSFORMS } from '../../../core/transform/index.ts';
import { connectClasspath } from '../../servers/connect.ts';
import { converter } from '../convert/converters.ts';
import { CASES } from './cases.ts';
import { DEPARTURES, sameFloat } from './departures.ts';
import { definitionOf, step } from './steps.ts';
import { askUpstream } from './upstream.ts';

const json = converter('JsonConverter');
const envelope = (schema, value) => {
  const bytes = json.write(schema, value);
  return bytes && Buffer.from(bytes).toString();
};

function question({ name, config, record }) {
  const { topic, partition, offset, timestamp } = record;
  const key = envelope(record.keySchema, record.key);
  const value = envelope(record.valueSchema, record.value);
  const headers = record.headers.map((header) => ({
    key: header.key,
    value: envelope(header.schema, header.value),
  }));
  return {
    type: definitionOf(name).classes[0],
    config,
    record: { topic, partition, offset, timestamp, key, value, headers },
  };
}

/** In the form that Upstream.java prints. */
function plain(thing) {
  if (thing instanceof Decimal) return `decimal ${thing}`;
  if (thing instanceof Uint8Array) return `bytes ${Buffer.from(thing).toString('base64')}`;
  if (Array.isArray(thing)) return thing.map(plain);
  if (typeof thing === 'number' && !Number.isFinite(thing)) return String(thing);
  if (typeof thing !== 'object' || thing === null) return thing;
  const entries = thing instanceof Map ? [...thing] : Object.entries(thing);
  const said = entries.filter(([key, value]) => value !== undefined && !(key === 'optional' && !value));
  return Object.fromEntries(said.map(([key, value]) => [key, plain(value)]));
}

const withoutNulls = (object) =>
  Object.fromEntries(Object.entries(object).filter(([, value]) => value !== null));

function ourAnswer({ name, config, record }) {
  try {
    const result = step(name, config)(record);
    if (result === null || typeof result === 'boolean') return { ours: result };
    return {
      ours: plain(withoutNulls({ ...result, offset: null, headers: result.headers.map(withoutNulls) })),
    };
  } catch (error) {
    if (!(error instanceof BadRecordError || error instanceof FatalError)) throw error;
    return { ours: 'error', why: error.message };
  }
}

describe.skipIf(!connectClasspath)("against Kafka's own transforms", () => {
  let outcomes;
  const differences = () => outcomes.filter(({ ours, theirs }) => !isDeepStrictEqual(ours, theirs));
  const isListed = (outcome) =>
    [...Object.values(DEPARTURES), sameFloat].some((explains) => explains(outcome));

  beforeAll(() => {
    const answers = askUpstream(CASES.map(question));
    outcomes = CASES.map((each, at) => {
      const side = each.name.endsWith('$Key') ? 'key' : 'value';
      return { ...each, side, theirs: answers[at], ...ourAnswer(each) };
    });
  }, 300_000);

  const apache = [...TRANSFORMS, ...PREDICATES].filter(({ classes }) => classes[0].startsWith('org.apache.'));
  it.each(apache.map((definition) => [definition.classes[0], definition]))(
    '%s agrees',
    (_name, definition) => {
      const isOwn = ({ name }) => definitionOf(name) === definition;
      expect(
        outcomes
          .filter(isOwn)
          .some(({ ours, theirs }) => ours !== 'error' && isDeepStrictEqual(ours, theirs)),
      ).toBe(true);
      expect(
        differences()
          .filter((outcome) => isOwn(outcome) && !isListed(outcome))
          .slice(0, 3),
      ).toEqual([]);
    },
  );

  it('lists no departure that does not occur', () => {
    const found = differences();
    expect(Object.keys(DEPARTURES).filter((name) => !found.some(DEPARTURES[name]))).toEqual([]);
  });
});
