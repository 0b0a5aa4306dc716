import { Decimal, decimalSchema, type Schema, type Struct, type Value } from '../../../core/sdk/index.js';
import { ANY_JSON, LONE_SURROGATE, MAX_PRECISION, ONLY_NULL } from './untyped.js';

/** Past these, an object's keys are taken for data rather than for names of columns. */
const MAX_COLUMNS = 1000;
const MAX_NESTED_FIELDS = 200;
const MAX_DEPTH = 16;
const INT64_DIGITS = 19;

/** `integer` is safe in a double; `long` is not, and so cannot share a column with fractions. */
type Scalar = 'null' | 'boolean' | 'integer' | 'long' | 'double' | 'string' | 'bytes' | 'json';

type Shape =
  | { readonly kind: Scalar }
  | { readonly kind: 'decimal'; readonly whole: number; readonly scale: number }
  | { readonly kind: 'array'; items: Shape }
  | { readonly kind: 'object'; readonly fields: Map<string, Shape> };

const NULL: Shape = { kind: 'null' };
const OPTIONAL = { optional: true };

/**
 * The narrowest schema that holds, exactly, every value observed so far. It only ever widens, and ends at JSON
 * text, so values that keep changing settle on one schema instead of giving a file each.
 */
export class InferredSchema {
  readonly #onJson: (path: string) => void;
  #shape = NULL;
  #columns = 0;
  #schema: Schema | undefined;

  /** `onJson` hears of each field that is given up to JSON text. */
  constructor(onJson: (path: string) => void) {
    this.#onJson = onJson;
  }

  observe(value: Value): void {
    this.#shape = this.#widen(this.#shape, value, 0);
  }

  get schema(): Schema {
    return (this.#schema ??= this.#toSchema(this.#shape, ''));
  }

  #widen(shape: Shape, value: Value, depth: number): Shape {
    if (value === null || shape.kind === 'json') return shape;
    switch (typeof value) {
      case 'string':
        return this.#join(shape, 'string');
      case 'boolean':
        return this.#join(shape, 'boolean');
      case 'number':
        return this.#join(shape, Number.isSafeInteger(value) && !Object.is(value, -0) ? 'integer' : 'double');
      case 'bigint':
        return BigInt.asIntN(64, value) === value
          ? this.#join(shape, 'long')
          : this.#widen(shape, new Decimal(value, 0), depth);
      default:
        if (value instanceof Decimal)
          return this.#joinDecimal(shape, value.precision - value.scale, value.scale);
        if (value instanceof Uint8Array) return this.#join(shape, 'bytes');
        if (value instanceof Map || depth >= MAX_DEPTH) return this.#replace(shape, { kind: 'json' });
        return Array.isArray(value)
          ? this.#widenArray(shape, value, depth)
          : this.#widenObject(shape, value, depth);
    }
  }

  #widenArray(shape: Shape, items: readonly Value[], depth: number): Shape {
    if (shape.kind === 'null') shape = this.#replace(shape, { kind: 'array', items: NULL });
    if (shape.kind !== 'array') return this.#replace(shape, { kind: 'json' });
    for (const item of items) shape.items = this.#widen(shape.items, item, depth + 1);
    return shape;
  }

  #widenObject(shape: Shape, object: Struct, depth: number): Shape {
    if (shape.kind === 'null') shape = this.#replace(shape, { kind: 'object', fields: new Map() });
    if (shape.kind !== 'object') return this.#replace(shape, { kind: 'json' });
    const { fields } = shape;
    for (const name in object) {
      const known = fields.get(name);
      if (known === undefined) {
        // The row itself is not given up because of what the objects inside it have used.
        const full =
          depth === 0
            ? fields.size >= MAX_COLUMNS
            : fields.size >= MAX_NESTED_FIELDS || this.#columns >= MAX_COLUMNS;
        if (full || LONE_SURROGATE.test(name)) return this.#replace(shape, { kind: 'json' });
        this.#columns++;
        this.#schema = undefined;
      }
      const widened = this.#widen(known ?? NULL, object[name] ?? null, depth + 1);
      if (widened !== known) fields.set(name, widened);
    }
    return shape;
  }

  #join(shape: Shape, kind: Scalar): Shape {
    if (shape.kind === kind) return shape;
    if (kind === 'integer' && (shape.kind === 'long' || shape.kind === 'double')) return shape;
    if (shape.kind === 'decimal' && (kind === 'integer' || kind === 'long')) {
      return this.#joinDecimal(shape, INT64_DIGITS, 0);
    }
    const widens =
      shape.kind === 'null' || (shape.kind === 'integer' && (kind === 'long' || kind === 'double'));
    return this.#replace(shape, { kind: widens ? kind : 'json' });
  }

  #joinDecimal(shape: Shape, valueWhole: number, valueScale: number): Shape {
    let [whole, scale] = [0, 0];
    if (shape.kind === 'decimal') {
      ({ whole, scale } = shape);
      if (valueWhole <= whole && valueScale <= scale) return shape;
    } else if (shape.kind === 'integer' || shape.kind === 'long') {
      whole = INT64_DIGITS;
    } else if (shape.kind !== 'null') {
      return this.#replace(shape, { kind: 'json' });
    }
    [whole, scale] = [Math.max(whole, valueWhole), Math.max(scale, valueScale)];
    return this.#replace(
      shape,
      whole + scale > MAX_PRECISION ? { kind: 'json' } : { kind: 'decimal', whole, scale },
    );
  }

  #replace(old: Shape, shape: Shape): Shape {
    this.#columns -= columnsIn(old);
    this.#schema = undefined;
    return shape;
  }

  #toSchema(shape: Shape, path: string): Schema {
    switch (shape.kind) {
      case 'null':
        return ONLY_NULL;
      case 'json':
        this.#onJson(path);
        return ANY_JSON;
      case 'integer':
      case 'long':
        return { type: 'int64', ...OPTIONAL };
      case 'double':
        return { type: 'float64', ...OPTIONAL };
      case 'decimal':
        return decimalSchema(shape.scale, MAX_PRECISION, OPTIONAL);
      case 'array':
        return { type: 'array', items: this.#toSchema(shape.items, `${path}[]`), ...OPTIONAL };
      case 'object': {
        const fields = [...shape.fields].map(([name, field]) => ({
          name,
          schema: this.#toSchema(field, path === '' ? name : `${path}.${name}`),
        }));
        return { type: 'struct', fields, ...OPTIONAL };
      }
      default:
        return { type: shape.kind, ...OPTIONAL };
    }
  }
}

function columnsIn(shape: Shape): number {
  if (shape.kind === 'array') return columnsIn(shape.items);
  if (shape.kind !== 'object') return 0;
  return [...shape.fields.values()].reduce((sum, field) => sum + 1 + columnsIn(field), 0);
}
