import {
  BadRecordError,
  getField,
  hasLoneSurrogate,
  isStruct,
  perName,
  type Schema,
  setField,
  stringifyJson,
  type Struct,
  type Value,
} from '../../../core/sdk/index.js';
import { scalarFit } from './scalars.js';
import { type Column, type ListType, type MapType, nameOfType, type StructType, type Type } from './types.js';

/** What the table must become before it can take a row, or a value that says too little to get a column. */
export type Need =
  | {
      readonly kind: 'add';
      readonly to: StructType;
      readonly path: readonly string[];
      readonly schema: Schema | undefined;
      readonly value: Value;
    }
  | { readonly kind: 'relax'; readonly column: Column }
  | { readonly kind: 'widen'; readonly column: Column; readonly type: string };

export interface Rules {
  readonly evolves: boolean;
  readonly ignoresCase: boolean;
  /** Other names of a column, by its id. */
  readonly aliases: ReadonlyMap<number, readonly string[]>;
  /** Columns that identify a row, and so must stay required. */
  readonly identifiers: readonly number[];
  /** It has done its work before the row is made, so it needs no column. */
  readonly routeField: string | undefined;
  canAdd(to: StructType, path: readonly string[]): boolean;
  /** Hears of a value that does not go to the column of its name. */
  notice(kind: 'empty' | 'moved', field: string, to?: string): void;
}

/** Undefined if the type cannot hold the value, which is not null. */
type Convert = (value: Value, needs: Need[]) => Value | undefined;
/** Puts one field into a row. False if it has no column and can get none. */
type Put = (row: Struct, value: Value, needs: Need[]) => boolean;

const WIDER: Readonly<Record<string, string>> = { 'int int64': 'long', 'float float64': 'double' };
const SIBLINGS = {
  double: { type: 'float64', optional: true },
  json: { type: 'string', optional: true },
} as const satisfies Record<string, Schema>;
const EVOLVE = 'set iceberg.tables.evolve-schema-enabled to true';

/** Makes the function that turns values of one schema, or of none, into rows. A row is whole only if it added no need. */
export function rowMaker(schema: StructType, source: Schema | undefined, rules: Rules) {
  const convert = structOf(schema, source, [], rules);
  return (value: Value, needs: Need[]): Struct => {
    const row = convert(value, needs);
    if (isStruct(row)) return row;
    throw new BadRecordError(
      'the value has no named fields, as a row needs. Wrap it with the HoistField transform.',
    );
  };
}

function converter(type: Type, source: Schema | undefined, path: readonly string[], rules: Rules): Convert {
  if (typeof type === 'string') return scalarFit(type, source);
  if (type.type === 'struct') return structOf(type, source, path, rules);
  return type.type === 'list' ? listOf(type, source, path, rules) : mapOf(type, source, path, rules);
}

function orNull(required: boolean, convert: Convert): Convert {
  return (value, needs) => (value !== null ? convert(value, needs) : required ? undefined : null);
}

function listOf(type: ListType, source: Schema | undefined, path: readonly string[], rules: Rules): Convert {
  const items = source?.type === 'array' ? source.items : undefined;
  const convert = orNull(
    type['element-required'],
    converter(type.element, items, [...path, 'element'], rules),
  );
  return (list, needs) => {
    const converted = Array.isArray(list) ? list.map((item) => convert(item, needs)) : undefined;
    return converted?.every((item) => item !== undefined) ? converted : undefined;
  };
}

function mapOf(type: MapType, source: Schema | undefined, path: readonly string[], rules: Rules): Convert {
  const { keys, values } = source?.type === 'map' ? source : {};
  const toKey = orNull(true, converter(type.key, keys, [...path, 'key'], rules));
  const toValue = orNull(type['value-required'], converter(type.value, values, [...path, 'value'], rules));
  return (given, needs) => {
    const entries = isStruct(given) ? Object.entries(given) : given instanceof Map ? given : undefined;
    if (!entries) return undefined;
    const map = new Map<Value, Value>();
    for (const entry of entries) {
      const [key, value] = [toKey(entry[0], needs), toValue(entry[1], needs)];
      if (key === undefined || value === undefined || map.has(key)) return undefined;
      map.set(key, value);
    }
    return map;
  };
}

function structOf(
  type: StructType,
  source: Schema | undefined,
  path: readonly string[],
  rules: Rules,
): Convert {
  const declared = new Map(
    source?.type === 'struct' ? source.fields.map(({ name, schema }) => [name, schema]) : [],
  );
  const putter = perName((name) => {
    const schema = source?.type === 'map' ? source.values : declared.get(name);
    return fieldOf(type, [...path, name], schema, rules);
  });
  const required = type.fields.filter((column) => column.required);
  return (given, needs) => {
    const row: Struct = {};
    const before = needs.length;
    if (isStruct(given)) {
      for (const name in given) if (!putter(name)(row, given[name] ?? null, needs)) return undefined;
    } else if (given instanceof Map) {
      for (const [name, value] of given)
        if (typeof name !== 'string' || !putter(name)(row, value, needs)) return undefined;
    } else return undefined;

    for (const column of required) {
      if ((getField(row, column.name) ?? null) !== null) continue;
      if (!source || !mayRelax(column, rules))
        throw new BadRecordError(
          `it has no value for the required column "${[...path, column.name].join('.')}". Make the column optional.`,
        );
      if (!needs.slice(before).some((need) => need.kind === 'widen' && need.column === column))
        needs.push({ kind: 'relax', column });
    }
    return row;
  };
}

function mayRelax(column: Column, rules: Rules): boolean {
  return rules.evolves && !rules.identifiers.includes(column.id);
}

export function columnNamed(
  { fields }: StructType,
  name: string,
  rules: Pick<Rules, 'ignoresCase' | 'aliases'>,
): Column | undefined {
  return (
    fields.find((column) => column.name === name) ??
    fields.find(({ id }) => rules.aliases.get(id)?.includes(name)) ??
    (rules.ignoresCase
      ? fields.find((column) => column.name.toLowerCase() === name.toLowerCase())
      : undefined)
  );
}

function fieldOf(parent: StructType, path: readonly string[], source: Schema | undefined, rules: Rules): Put {
  const [name = '', field] = [path.at(-1), path.join('.')];
  const column = columnNamed(parent, name, rules);
  if (!column) return unknownField(parent, path, source, rules);

  const wider = WIDER[`${nameOfType(column.type)} ${source?.type}`];
  const change: Need | undefined =
    wider && rules.evolves
      ? { kind: 'widen', column, type: wider }
      : column.required && source?.optional && mayRelax(column, rules)
        ? { kind: 'relax', column }
        : undefined;
  if (change) return (_row, _value, needs) => needs.push(change) > 0;

  const convert = converter(column.type, source, [...path.slice(0, -1), column.name], rules);
  const sibling = perName((kind) =>
    fieldOf(
      parent,
      [...path.slice(0, -1), `${column.name}_${kind}`],
      SIBLINGS[kind === 'json' ? kind : 'double'],
      rules,
    ),
  );
  return (row, value, needs) => {
    if (value === null) return true;
    const before = needs.length;
    const converted = convert(value, needs);
    if (converted === undefined) {
      needs.length = before;
      if (source || !rules.evolves || column.required)
        throw misfit(field, column, !source && !column.required);
      const isNumber =
        typeof value === 'number' && ['int', 'long', 'float'].includes(nameOfType(column.type));
      const kind = isNumber ? 'double' : 'json';
      rules.notice('moved', field, `${field}_${kind}`);
      return sibling(kind)(row, isNumber ? value : stringifyJson(value), needs);
    }
    if (Object.hasOwn(row, column.name))
      throw new BadRecordError(
        `two of its fields belong in column "${column.name}". Rename one with the ReplaceField transform.`,
      );
    setField(row, column.name, converted);
    return true;
  };
}

function unknownField(
  to: StructType,
  path: readonly string[],
  schema: Schema | undefined,
  rules: Rules,
): Put {
  const field = path.join('.');
  const adds = rules.evolves && path.at(-1) !== '' && !hasLoneSurrogate(field) && rules.canAdd(to, path);
  return (_row, value, needs) => {
    if (adds && (schema || !isEmpty(value))) needs.push({ kind: 'add', to, path, schema, value });
    else if (value === null || field === rules.routeField) return true;
    else if (isEmpty(value)) rules.notice('empty', field);
    else if (rules.evolves && path.length > 1) return false;
    else {
      const cure = rules.evolves
        ? 'It cannot get one: its name is empty or taken, or the table has too many'
        : `Add the column, or ${EVOLVE}`;
      throw new BadRecordError(
        `field ${JSON.stringify(field)} has no column. ${cure}. To leave it out, use the ReplaceField transform.`,
      );
    }
    return true;
  };
}

/** Null, or lists and objects that hold nothing else, from which no type follows. */
function isEmpty(value: Value): boolean {
  if (Array.isArray(value)) return value.every(isEmpty);
  return value === null || (isStruct(value) && Object.values(value).every(isEmpty));
}

function misfit(field: string, column: Column, couldMove: boolean): BadRecordError {
  const cure = couldMove
    ? `Correct it, or ${EVOLVE} to keep it in a column beside that one`
    : 'Correct it, or change the column';
  return new BadRecordError(
    `the value of field ${JSON.stringify(field)} does not fit its ${nameOfType(column.type)} column exactly. ${cure}.`,
  );
}
