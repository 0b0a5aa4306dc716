import { BadRecordError, isVariableScaleDecimal, type Field, type Schema } from '../../../core/sdk/index.js';
import { ANY_JSON, LONE_SURROGATE } from '../schema/untyped.js';

/** The fields that are a table's columns. With none, the whole value goes in one column, named `value`. */
export function rowFields(schema: Schema): readonly Field[] {
  return schema.type === 'struct' && !isVariableScaleDecimal(schema) ? schema.fields : [];
}

/**
 * JSON text gets a name of its own. Under the field's name, it would clash with the typed column in other
 * files: a reader of them all would fail, or could not tell the text `"1"` from the JSON string.
 */
export function columnName(name: string, schema: Schema, siblings: readonly Field[]): string {
  while (schema.type === 'array') schema = schema.items;
  if (schema !== ANY_JSON && !(schema.type === 'struct' && schema.fields.length === 0)) return name;
  let renamed = `${name}_json`;
  while (siblings.some((sibling) => sibling.name === renamed)) renamed += '_';
  return renamed;
}

export interface NamedField extends Field {
  readonly column: string;
}

/** `respell` mends a name that the format does not allow. A name that needs no change is never taken by one that does. */
export function nameColumns(fields: readonly Field[], respell = (name: string) => name): NamedField[] {
  const seen = new Set<string>();
  const named = fields.map(({ name, schema }) => {
    if (seen.has(name) || LONE_SURROGATE.test(name))
      throw new BadRecordError(`the field name ${JSON.stringify(name)} is repeated or is not valid Unicode.`);
    seen.add(name);
    return { name, schema, column: respell(columnName(name, schema, fields)) };
  });
  const taken = new Set(named.filter(({ name, column }) => name === column).map(({ name }) => name));
  for (const field of named) {
    if (field.column === field.name) continue;
    while (taken.has(field.column)) field.column += '_';
    taken.add(field.column);
  }
  return named;
}

export function subject(path: readonly string[]): string {
  return path.length === 0 ? 'the value' : `field ${JSON.stringify(path.join('.'))}`;
}

/** `expects` ends the sentence "the value is not …". */
export function misfit(path: readonly string[], expects: string): BadRecordError {
  return new BadRecordError(`${subject(path)} is not ${expects}. Correct the value or its schema.`);
}

export function unexpectedNull(path: readonly string[]): BadRecordError {
  return new BadRecordError(`${subject(path)} is null, but is required. Correct the value or its schema.`);
}

/** Files need 0 <= scale <= precision, which SQL does not. This is the narrowest such type for the same numbers. */
export function decimalDigits(
  declared: { readonly scale: number; readonly precision: number | undefined },
  defaultPrecision: number,
): { readonly scale: number; readonly precision: number } | undefined {
  const scale = Math.max(declared.scale, 0);
  const digits =
    declared.precision === undefined ? defaultPrecision : declared.precision + scale - declared.scale;
  const isValid = Number.isInteger(scale) && Number.isInteger(digits) && digits > 0;
  return isValid ? { scale, precision: Math.max(digits, scale) } : undefined;
}
