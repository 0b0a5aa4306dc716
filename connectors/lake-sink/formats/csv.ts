import { Slab } from '../../../core/convert/codecs.js';
import {
  Decimal,
  doubleToText,
  getField,
  hasLoneSurrogate,
  isStruct,
  stringifyJson,
  toBase64,
  type Schema,
  type Value,
} from '../../../core/sdk/index.js';
import type { Format } from '../format.js';
import { ANY_JSON } from '../schema/untyped.js';
import { misfit, nameColumns, rowFields } from './columns.js';
import type { FormatSettings } from './config.js';
import { readable } from './readable.js';
import { streamFormat } from './stream-format.js';

/** The apostrophe is here so that taking one off the front always gives the text back. */
const STARTS_FORMULA = /^(?:'|[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])/;

/** All text is quoted and nothing else is, which tells `"7"` from 7 and `""` from NULL. */
export function csvFormat(settings: FormatSettings): Format {
  const { 'csv.delimiter': delimiter, 'csv.null.text': nullText } = settings;
  const asText = settings['csv.escape.formulas']
    ? (text: string): string => quoted(STARTS_FORMULA.test(text) ? `'${text}` : text)
    : quoted;
  const out = new Slab();

  return streamFormat({ extension: '.csv', needsSchema: true }, settings, (schema) => {
    const fields = rowFields(schema);
    const columns = nameColumns(fields.length > 0 ? fields : [{ name: 'value', schema }]).map((field) => ({
      ...field,
      whenAbsent: field.schema.defaultValue ?? null,
      cell: cellWriter(field.schema, field.name, asText),
    }));
    const names = columns.map(({ column }) => asText(column)).join(delimiter);
    return {
      ...(settings['csv.header'] && { header: Buffer.from(`${names}\n`) }),
      encode(value) {
        const row = fields.length > 0 ? value : { value };
        if (!isStruct(row)) throw misfit([], 'a struct');
        out.rewind();
        let before = '';
        for (const { name, whenAbsent, cell } of columns) {
          const given = getField(row, name);
          const item = given === undefined ? whenAbsent : given;
          out.text(before);
          out.text(item === null ? nullText : cell(item));
          before = delimiter;
        }
        out.text('\n');
        return out.finish();
      },
    };
  });
}

function cellWriter(
  schema: Schema,
  name: string,
  asText: (text: string) => string,
): (value: Value) => string {
  if (schema === ANY_JSON) return (value) => asText(stringifyJson(value));
  const simplify = readable(schema);
  const isFloat = schema.type === 'float32' || schema.type === 'float64';
  return (given) => {
    const value = simplify(given);
    if (typeof value === 'string') {
      if (hasLoneSurrogate(value)) throw misfit([name], 'well-formed Unicode text');
      return asText(value);
    }
    if (typeof value === 'number' && isFloat) return doubleToText(value);
    if (typeof value !== 'object' || value instanceof Decimal) return String(value);
    return asText(value instanceof Uint8Array ? toBase64(value) : stringifyJson(value));
  };
}

function quoted(text: string): string {
  return `"${text.includes('"') ? text.replaceAll('"', '""') : text}"`;
}
