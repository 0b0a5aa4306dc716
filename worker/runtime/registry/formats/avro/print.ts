import { stringifyJson, type Struct, type Value } from '../../../../../core/data/index.js';
import { sortedKeys } from '../sorted.js';
import type { AvroType, Field, NamedType } from './types.js';

type Member = readonly [string, Value | undefined];

/** A schema in the order in which Avro's Java library writes one. The types in `known` are only named. */
export function printAvro(root: AvroType, known: Iterable<NamedType>, normalize: boolean): string {
  const written = new Set(known);

  const object = (own: Member[], properties: Struct, last: Member[] = []): Value => {
    const others: Member[] = normalize
      ? Object.entries(properties)
          .sort(([a], [b]) => (a < b ? -1 : 1))
          .map(([key, value]) => [key, sortedKeys(value)])
      : Object.entries(properties);
    const members = new Map<Value, Value>();
    for (const [key, value] of [...own, ...others, ...last]) if (value !== undefined) members.set(key, value);
    return members;
  };

  const aliases = (names: readonly string[]): Member => [
    'aliases',
    names.length === 0 ? undefined : normalize ? names.toSorted() : [...names],
  ];

  const field = (each: Field, namespace: string): Value =>
    object(
      [
        ['name', each.name],
        ['type', print(each.type, namespace)],
        ['doc', each.doc],
        ['default', normalize && each.default ? sortedKeys(each.default) : each.default],
        ['order', each.order === 'ascending' ? undefined : each.order],
        aliases(each.aliases),
      ],
      each.properties,
    );

  const body = (type: NamedType): Member[] => {
    if (type.kind === 'fixed') return [['size', type.size]];
    if (type.kind === 'record') {
      return [['fields', [...type.fields.values()].map((each) => field(each, type.namespace))]];
    }
    return [
      ['symbols', [...type.symbols]],
      ['default', type.default],
    ];
  };

  const named = (type: NamedType, enclosing: string): Value => {
    if (written.has(type)) return type.namespace === enclosing ? type.name : type.fullName;
    written.add(type);
    return object(
      [
        ['type', type.kind === 'record' && type.isError ? 'error' : type.kind],
        ['name', type.name],
        ['namespace', type.namespace === enclosing ? undefined : type.namespace],
        ['doc', type.doc],
        ...body(type),
      ],
      type.properties,
      [aliases(type.aliases.map((alias) => relative(alias, type.namespace)))],
    );
  };

  const print = (type: AvroType, namespace: string): Value => {
    if (type.kind === 'union') return type.branches.map((each) => print(each, namespace));
    if ('fullName' in type) return named(type, namespace);
    const own: Member[] = [['type', type.kind]];
    if ('element' in type)
      own.push([type.kind === 'array' ? 'items' : 'values', print(type.element, namespace)]);
    else if (Object.keys(type.properties).length === 0) return type.kind;
    return object(own, type.properties);
  };

  return stringifyJson(print(root, ''));
}

function relative(fullName: string, namespace: string): string {
  const dot = fullName.lastIndexOf('.');
  if (fullName.slice(0, Math.max(dot, 0)) === namespace) return fullName.slice(dot + 1);
  return dot < 0 ? `.${fullName}` : fullName;
}
