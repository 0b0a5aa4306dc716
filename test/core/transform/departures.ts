import { isDeepStrictEqual } from 'node:util';
import { logicalType } from '../../../core/data/index.ts';

/** The part of a record that a case is about: the field `a` of a key or value, or all of it. */
function subject(record, side) {
  const [schema, value] = [record[`${side}Schema`], record[side]];
  const inField = value?.z === 'z';
  return inField ? { schema: schema?.fields[1].schema, value: value.a } : { schema, value };
}

/** Holds for a transform of this name, where both results are records that differ only in their subject. */
const altered = (prefix, holds) => (outcome) => {
  const { name, side, record, ours, theirs, config } = outcome;
  if (!name.startsWith(prefix) || ours === 'error' || theirs === 'error') return false;
  const rest = (result) => ({ ...result, [side]: null, [`${side}Schema`]: null });
  const [input, our, their] = [record, ours, theirs].map((each) => subject(each, side));
  return isDeepStrictEqual(rest(ours), rest(theirs)) && holds({ input, our, their, config });
};

/** Holds where Kafka gives a result, and we refuse with this reason. */
const refused =
  (prefix, reason, holds = () => true) =>
  (outcome) =>
    outcome.name.startsWith(prefix) &&
    reason.test(outcome.why ?? '') &&
    holds({
      input: subject(outcome.record, outcome.side),
      their: subject(outcome.theirs, outcome.side),
      config: outcome.config,
    });

const retyped = ({ our, their }) => isDeepStrictEqual(our.schema, their.schema);

/** Every way in which a transform may differ from Kafka's. docs/departures.md gives the reasons. */
export const DEPARTURES = {
  'Cast never wraps or overflows': refused(
    'Cast',
    /does not fit/,
    ({ input, their }) => String(their.value) !== String(input.value),
  ),
  'Cast does not make false of any text': refused(
    'Cast',
    /neither true nor false/,
    ({ input }) => !/^(true|false)$/i.test(input.value),
  ),
  "Cast drops a logical type's name with the type": altered(
    'Cast',
    ({ input, our, their }) =>
      input.schema &&
      logicalType(input.schema) &&
      our.value === their.value &&
      our.schema.name === undefined &&
      our.schema.type === their.schema.type,
  ),
  'Cast keeps the date of a time before 1970': altered(
    'Cast',
    ({ input, our }) => input.value < 0 && /^1969-/.test(our.value),
  ),
  'Flatten keeps a null that has a default': altered(
    'Flatten',
    ({ input, our, their }) => input.value.b === null && our.value.b === null && retyped({ our, their }),
  ),
  'Flatten overwrites no field': refused('Flatten', /two fields/, ({ input }) => 'n.x' in input.value),
  'ReplaceField overwrites no field': refused('ReplaceField', /two fields/, ({ input, config }) =>
    config.renames.split(':').every((name) => Object.hasOwn(input.value, name)),
  ),
  'ReplaceField passes a struct that has only the new name': ({ name, config, record, side, ours, theirs }) =>
    name.startsWith('ReplaceField') &&
    config.renames === 'n:a' &&
    theirs === 'error' &&
    isDeepStrictEqual(ours[side], record[side]),
  'InsertHeader loses none of its literal': ({ config }) =>
    ['007', '1.10', '1e3', '10:30', '3.141592653589793'].includes(config['value.literal']),
  "MaskField gives a decimal its schema's scale": altered(
    'MaskField',
    (parts) => retyped(parts) && parts.our.value === `${parts.their.value}.00`,
  ),
  'MaskField refuses a replacement that the field cannot hold': refused(
    'MaskField',
    /does not fit int8|more decimal places/,
    ({ config }) => ['300', '1.25'].includes(config.replacement),
  ),
  "TimestampConverter reads Debezium's times in their own unit": altered(
    'TimestampConverter',
    (parts) =>
      retyped(parts) &&
      parts.input.schema?.name === 'io.debezium.time.MicroTimestamp' &&
      parts.config['unix.precision'] !== 'microseconds',
  ),
  'TimestampConverter keeps what is below a millisecond': altered(
    'TimestampConverter',
    (parts) =>
      retyped(parts) && parts.config['target.type'] === 'unix' && parts.our.value === parts.input.value,
  ),
  'TimestampConverter keeps the last moment of 1969 in that year': altered(
    'TimestampConverter',
    (parts) =>
      retyped(parts) &&
      parts.input.value === -1000 &&
      ['1969-12-31 23:59:59.999', -1, 86_399_999].includes(parts.our.value),
  ),
  'TimestampConverter has no calendar beyond 270,000 years': refused(
    'TimestampConverter',
    /out of range/,
    ({ input, config }) => input.value > 2 ** 53 && !['unix', 'Timestamp'].includes(config['target.type']),
  ),
};

/** Java before 19 prints some large floats with a needless digit. */
export const sameFloat = altered(
  'Cast',
  ({ input, our, their, config }) =>
    !input.schema &&
    config.spec.endsWith('float32') &&
    Math.fround(Number(our.value)) === Math.fround(Number(their.value)),
);
