import {
  atScale,
  avroEncoder,
  avroSchemaOf,
  BinaryWriter,
  DEFAULT_PRECISION,
  parseAvro,
  Place,
  scrubbed,
} from '../../../../core/convert/codecs.js';
import {
  decimalSchema,
  FatalError,
  logicalType,
  parseJson,
  perSchema,
  stringifyJson,
  type Schema,
  type Value,
} from '../../../../core/sdk/index.js';
import type { Format } from '../../format.js';
import { ANY_JSON } from '../../schema/untyped.js';
import { BlockFile } from '../block-file.js';
import { decimalDigits, misfit, nameColumns } from '../columns.js';
import type { FormatSettings } from '../config.js';
import { apply, reshape, type Reshaped, type Reshaping } from '../reshape.js';
import { container } from './container.js';

const ROOT = new Place({ role: 'value', replaceNull: false });

const TO_AVRO: Reshaping = {
  names: (fields) => nameColumns(fields, (name) => scrubbed(name, /^(?:\d|$)/)),
  part: (schema, path) =>
    schema === ANY_JSON ? { schema, convert: stringifyJson } : fitDecimal(schema, path),
};

/** Object container files, under the schema that Confluent's converter would give the records. */
export function avroFormat(settings: FormatSettings): Format {
  const codec = settings['avro.codec'];
  if (codec === 'bzip2') throw new FatalError('avro.codec: bzip2 is not supported.');
  const options = {
    enhanced: settings['enhanced.avro.schema.support'],
    metaData: settings['connect.meta.data'],
    optionalMapKeys: settings['allow.optional.map.keys'],
    scrubNames: true,
    flattenSingletons: true,
  };
  const out = new BinaryWriter();
  const layoutOf = perSchema((given: Schema) => {
    const { schema: shape, convert } = reshape(given, TO_AVRO);
    // No row is null, and engines that read a file as a table take no union for its rows.
    const schema = shape.type === 'struct' ? { ...shape, optional: false } : shape;
    const text = stringifyJson(avroSchemaOf(schema, options, ROOT));
    const write = avroEncoder(schema, parseAvro(parseJson(text)), ROOT, { options, fit: { strict: true } });
    const encode = (value: Value): Buffer => {
      out.rewind();
      write(out, apply(convert, value));
      return out.finish();
    };
    return { text, encode };
  });
  return {
    extension: '.avro',
    needsSchema: true,
    keepsName: true,
    open(schema, memory) {
      const { text, encode } = layoutOf(schema);
      return new BlockFile(encode, container(codec, { 'avro.schema': text }), memory);
    },
  };
}

/** Readers round a decimal to the precision that the file declares, and take no scale that is negative or above it. */
function fitDecimal(schema: Schema, path: readonly string[]): Reshaped | undefined {
  const logical = logicalType(schema);
  const digits = logical?.kind === 'decimal' ? decimalDigits(logical, DEFAULT_PRECISION) : undefined;
  if (logical?.kind !== 'decimal' || !digits) return undefined;
  const { scale, precision } = digits;
  const isAsDeclared = scale === logical.scale && precision === (logical.precision ?? DEFAULT_PRECISION);
  const limit = 10n ** BigInt(precision);
  const place = new Place(ROOT.rules, path.join('.'));
  return {
    schema: isAsDeclared ? schema : { ...schema, parameters: decimalSchema(scale, precision).parameters },
    convert(value) {
      const number = atScale(value, scale, place);
      if (number.unscaled < limit && -number.unscaled < limit) return number;
      throw misfit(path, `a number that fits DECIMAL(${precision}, ${scale})`);
    },
  };
}
