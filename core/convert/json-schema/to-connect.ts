import {
  BadRecordError,
  isStruct,
  logicalType,
  MAX_DECIMAL_DIGITS,
  type Field,
  type Schema,
  type Struct,
  type Value,
} from '../../sdk/index.js';
import { MAX_DEPTH } from '../binary/reader.js';
import { buildDecoder } from '../json/decoder.js';
import type { Place } from '../place.js';
import { MAX_SCHEMA_PARTS } from '../registry/format.js';
import { integerOf, listOf, memberOf, textOf, textsIn } from '../registry/json-members.js';
import { withTraits } from '../registry/traits.js';
import { decoderDialect, ENUM, ONE_OF } from './dialect.js';
import { follow, type Documents, type Part } from './references.js';

const NUMBER_TYPES = ['int8', 'int16', 'int32', 'int64', 'float32', 'float64', 'bytes'] as const;

/** JSON Schema can say things that a Connect schema cannot. The message completes "its schema ...". */
export class NoConnectForm extends Error {}

function noForm(why: string): never {
  throw new NoConnectForm(why);
}

/** The Connect schema that Confluent's converter makes of a JSON Schema. Throws NoConnectForm. */
export function connectSchemaOf(documents: Documents, optionalUnlessRequired: boolean, root: Place): Schema {
  const open = new Set<Value>();
  let parts = 0;

  function within<T>(
    { json, document }: Part,
    use: (json: Struct, inner: (json: Value | undefined) => Part) => T,
  ): T {
    if (!isStruct(json)) return noForm('has a part with no type');
    if (open.has(json)) return noForm('contains itself');
    if (++parts > MAX_SCHEMA_PARTS || open.size > MAX_DEPTH) return noForm('is too large');
    open.add(json);
    const reference = textOf(json, '$ref');
    const result =
      reference === undefined
        ? use(json, (part = null) => ({ json: part, document }))
        : within(
            follow(reference, document, documents) ??
              noForm('refers to a schema that is not registered with it'),
            use,
          );
    open.delete(json);
    return result;
  }

  /** The keywords of a part and of all in its `allOf`, with each property still knowing its document. */
  function merged(part: Part): { keywords: Struct; properties: Map<string, Part>; required: Value[] } {
    return within(part, (json, inner) => {
      const all = (listOf(json, 'allOf') ?? []).map((each) => merged(inner(each)));
      const own = Object.entries(isStruct(json.properties) ? json.properties : {});
      return {
        keywords: Object.fromEntries(
          [...all.map(({ keywords }) => keywords), json].flatMap((each) => Object.entries(each)),
        ),
        properties: new Map([
          ...all.flatMap(({ properties }) => [...properties]),
          ...own.map(([name, each]) => [name, inner(each)] as const),
        ]),
        required: [...all.flatMap(({ required }) => required), ...(listOf(json, 'required') ?? [])],
      };
    });
  }

  function schemaOf(part: Part): Schema {
    return within(part, (json, inner) => {
      const all = listOf(json, 'allOf');
      if (all?.length === 1 && json.properties === undefined) return annotated(schemaOf(inner(all[0])), json);
      const { keywords, properties, required } = merged(inner({ ...json }));
      const types = listOf(keywords, 'type')?.map((type) => (type === 'null' ? { type } : { ...json, type }));
      const choices =
        types ?? (properties.size > 0 ? undefined : (listOf(keywords, 'oneOf') ?? listOf(keywords, 'anyOf')));
      if (choices) return union(choices.map(inner));
      if (properties.size === 0) return annotated(shape(keywords, inner), keywords);
      if (
        isStruct(keywords.additionalProperties) ||
        (keywords.patternProperties ?? keywords.oneOf ?? keywords.anyOf)
      )
        return noForm('has an object whose members vary');
      return annotated({ type: 'struct', fields: fieldsOf(properties, required) }, keywords);
    });
  }

  function union(choices: readonly Part[]): Schema {
    const present = choices.filter(({ json }) => textOf(json, 'type') !== 'null').map(schemaOf);
    const optional = present.length < choices.length || present.some((each) => each.optional);
    const [first = noForm('has a part that is always null'), second] = present;
    if (!second) return withTraits(first, { optional });
    const fields = present.map((each, index) => ({
      name: `${ONE_OF}.field.${index}`,
      schema: { ...each, optional: true },
    }));
    return withTraits({ type: 'struct', name: ONE_OF, fields }, { optional });
  }

  function fieldsOf(properties: ReadonlyMap<string, Part>, required: readonly Value[]): Field[] {
    return [...properties]
      .map(([name, part], at) => ({ name, part, index: integerOf(part.json, 'connect.index') ?? at }))
      .sort((a, b) => a.index - b.index)
      .map(({ name, part }) => ({
        name,
        schema: withTraits(schemaOf(part), { optional: optionalUnlessRequired && !required.includes(name) }),
      }));
  }

  function shape(json: Struct, inner: (json: Value | undefined) => Part): Schema {
    const { type, 'connect.type': connectType, additionalProperties: others, items } = json;
    const symbols = listOf(json, 'enum') ?? (json.const === undefined ? undefined : [json.const]);
    if (symbols?.every((symbol) => typeof symbol === 'string' || symbol === null)) {
      const named = symbols.flatMap((symbol): [string, string][] =>
        symbol === null ? [] : [[`${ENUM}.${symbol}`, symbol]],
      );
      const parameters = { [ENUM]: '', ...Object.fromEntries(named) };
      return withTraits({ type: 'string', parameters }, { optional: symbols.includes(null) });
    }
    if (type === 'boolean') return { type };
    if (type === 'string') return { type: connectType === 'bytes' ? 'bytes' : type };
    if (type === 'integer' || type === 'number')
      return {
        type: NUMBER_TYPES.find((each) => each === connectType) ?? (type === 'integer' ? 'int64' : 'float64'),
      };
    if (type === 'array' && connectType === 'map') {
      const side = (name: string): Schema => schemaOf(inner(memberOf(memberOf(items, 'properties'), name)));
      return { type: 'map', keys: side('key'), values: side('value') };
    }
    if (type === 'array') return { type, items: schemaOf(inner(items)) };
    if (type !== 'object') return noForm('has a part with no type');
    if (isStruct(others)) return { type: 'map', keys: { type: 'string' }, values: schemaOf(inner(others)) };
    return json.properties ? { type: 'struct', fields: [] } : noForm('has an object with no properties');
  }

  function annotated(shape: Schema, json: Struct): Schema {
    const schema = withTraits(shape, {
      name: shape.name ?? textOf(json, 'title'),
      version: integerOf(json, 'connect.version'),
      doc: textOf(json, 'description'),
      parameters: textsIn(json['connect.parameters']),
    });
    const logical = logicalType(schema);
    if (
      logical?.kind === 'decimal' &&
      !(Number.isInteger(logical.scale) && Math.abs(logical.scale) <= MAX_DECIMAL_DIGITS)
    )
      return noForm('has a decimal with no usable scale');
    try {
      const { default: given = null } = json;
      return given === null
        ? schema
        : withTraits(schema, { defaultValue: buildDecoder(schema, root, decoderDialect)(given) });
    } catch (error) {
      // JSON Schema does not require a default to fit its type.
      if (error instanceof BadRecordError) return schema;
      throw error;
    }
  }

  return schemaOf({ json: documents.top, document: documents.top });
}
