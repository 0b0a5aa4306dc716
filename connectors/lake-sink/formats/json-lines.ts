import { jsonEncoder, Place, Slab } from '../../../core/convert/codecs.js';
import { stringifyJson, type Schema, type Value } from '../../../core/sdk/index.js';
import type { Format } from '../format.js';
import { ANY_JSON } from '../schema/untyped.js';
import type { FormatSettings } from './config.js';
import { apply, reshape } from './reshape.js';
import { streamFormat } from './stream-format.js';

/** A value a line, as JsonConverter writes it with no schema beside it. */
export function jsonFormat(settings: FormatSettings): Format {
  const out = new Slab();
  return streamFormat({ extension: '.json', needsSchema: false }, settings, (given) => {
    // Upstream gives only a struct to the converter. Any other value has its decimals written as numbers.
    const numericDecimals = settings['json.decimal.format'] === 'NUMERIC' || given.type !== 'struct';
    const { schema, convert } = reshape(given, {});
    const write = jsonEncoder(
      schema,
      new Place({ role: 'value', replaceNull: false, numericDecimals }),
      untyped,
    );
    return {
      encode(value) {
        out.rewind();
        write(out, apply(convert, value));
        out.text('\n');
        return out.finish();
      },
    };
  });
}

function untyped(schema: Schema): ((out: Slab, value: Value) => void) | undefined {
  return schema === ANY_JSON ? (out, value) => out.text(stringifyJson(value)) : undefined;
}
