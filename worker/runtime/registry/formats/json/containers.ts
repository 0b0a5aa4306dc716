import { RE2JS } from 're2js';
import { getField, isStruct, type Struct, type Value } from '../../../../../core/data/index.js';
import type { Problem } from '../format.js';
import { type Compare, problem, under } from '../pairs.js';
import { tightened } from './bounds.js';
import { isNode, type Node } from './document.js';

const membersOf = (value: Value | undefined): Map<string, Value> =>
  new Map(isStruct(value) ? Object.entries(value) : []);
const nodesOf = (value: Value | undefined): Map<string, Node> =>
  new Map([...membersOf(value)].flatMap(([key, each]) => (isNode(each) ? [[key, each]] : [])));
const nodeOf = (value: Value | undefined): Node => (isNode(value) ? value : true);
const listOf = (value: Value | undefined): Value[] => (Array.isArray(value) ? value : []);

/** Compares what two objects or arrays hold in one place, which either may leave to its rule for all others. */
function slotProblems(
  what: 'PROPERTY' | 'ITEM',
  [read, readOthers]: [Node | undefined, Node],
  [written, writtenOthers]: [Node | undefined, Node],
  compare: Compare<Node>,
): readonly Problem[] {
  const found = compare(read ?? readOthers, written ?? writtenOthers);
  if (found.length === 0 || (read !== undefined && written !== undefined)) return found;
  if (read === undefined) {
    return readOthers === false
      ? [problem(`${what}_REMOVED_FROM_CLOSED_CONTENT_MODEL`, 'the reader lacks it and allows no others')]
      : [
          problem(`${what}_REMOVED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL`, 'the reader lacks it'),
          ...found,
        ];
  }
  return writtenOthers === true
    ? [
        problem(
          `${what}_ADDED_TO_OPEN_CONTENT_MODEL`,
          'the writer allows any value here, and the reader does not',
        ),
      ]
    : [problem(`${what}_ADDED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL`, 'the writer lacks it'), ...found];
}

function othersProblems(code: string, read: Node, written: Node, compare: Compare<Node>): readonly Problem[] {
  const found = compare(read, written);
  if (found.length === 0) return [];
  if (read === false)
    return [problem(`${code}_REMOVED`, 'the writer allows others, and the reader does not')];
  return written === true ? [problem(`${code}_NARROWED`, 'only the reader restricts the others')] : found;
}

/** Undefined for a pattern that cannot be run in linear time. */
function matcherOf(pattern: string): ((name: string) => boolean) | undefined {
  try {
    const compiled = RE2JS.compile(pattern);
    return (name) => compiled.matcher(name).find();
  } catch {
    return undefined;
  }
}

/** The rule for a property that the object does not list. Undefined where a pattern leaves that unknown. */
function unlistedRule(object: Struct): (name: string) => Node | undefined {
  const patterns = [...nodesOf(object.patternProperties)].map(([pattern, node]) => ({
    matches: matcherOf(pattern),
    node,
  }));
  return (name) => {
    const first = patterns.find(({ matches }) => matches?.(name) ?? true);
    if (!first) return nodeOf(object.additionalProperties);
    return first.matches && first.node;
  };
}

export function objectProblems(reader: Struct, writer: Struct, compare: Compare<Node>): Problem[] {
  const [reads, writes] = [nodesOf(reader.properties), nodesOf(writer.properties)];
  const [readRule, writtenRule] = [unlistedRule(reader), unlistedRule(writer)];
  const properties = [...new Set([...writes.keys(), ...reads.keys()])].flatMap((name) => {
    const [read, written] = [reads.get(name), writes.get(name)];
    const [readOthers, writtenOthers] = [read ?? readRule(name), written ?? writtenRule(name)];
    return under(
      `/properties/${name}`,
      readOthers === undefined || writtenOthers === undefined
        ? [problem('CANNOT_BE_JUDGED', 'a pattern of "patternProperties" needs backtracking')]
        : slotProblems('PROPERTY', [read, readOthers], [written, writtenOthers], compare),
    );
  });

  const alwaysWritten = new Set(listOf(writer.required));
  const required = listOf(reader.required).flatMap((name) => {
    if (typeof name !== 'string' || alwaysWritten.has(name)) return [];
    const read = reads.get(name);
    if (isStruct(read) && getField(read, 'default') !== undefined) return [];
    const isNew = read !== undefined && !writes.has(name) && writer.additionalProperties === false;
    const code = isNew ? 'REQUIRED_PROPERTY_ADDED_TO_UNOPEN_CONTENT_MODEL' : 'REQUIRED_ATTRIBUTE_ADDED';
    return problem(code, `the writer may leave out "${name}", which has no default`, `/required/${name}`);
  });

  const [readOthers, writtenOthers] = [
    nodeOf(reader.additionalProperties),
    nodeOf(writer.additionalProperties),
  ];
  return [
    ...properties,
    ...required,
    ...under(
      '/additionalProperties',
      othersProblems('ADDITIONAL_PROPERTIES', readOthers, writtenOthers, compare),
    ),
    ...patternProblems(reader, writer, compare),
    ...dependencyProblems(reader, writer, compare),
    ...tightened(reader, writer, ['maxProperties', 'minProperties']),
  ];
}

/** Which names two patterns share is unknown, so one that only one side has must fit all it could meet. */
function patternProblems(reader: Struct, writer: Struct, compare: Compare<Node>): Problem[] {
  const [reads, writes] = [nodesOf(reader.patternProperties), nodesOf(writer.patternProperties)];
  return [...new Set([...writes.keys(), ...reads.keys()])].flatMap((pattern) => {
    const [read, written] = [reads.get(pattern), writes.get(pattern)];
    const at = `/patternProperties/${pattern}`;
    if (read !== undefined && written !== undefined) return under(at, compare(read, written));
    const matches = matcherOf(pattern);
    const listed = [...nodesOf(writer.properties)]
      .filter(([name]) => matches?.(name) ?? true)
      .map(([, node]) => node);
    const met =
      written === undefined
        ? [nodeOf(writer.additionalProperties), ...writes.values(), ...listed]
        : [written];
    const fits = met.every((each) => compare(read ?? nodeOf(reader.additionalProperties), each).length === 0);
    return fits ? [] : problem('CANNOT_BE_JUDGED', 'only one of the schemas has this pattern', at);
  });
}

function dependencyProblems(reader: Struct, writer: Struct, compare: Compare<Node>): Problem[] {
  return ['dependencies', 'dependentRequired', 'dependentSchemas'].flatMap((keyword) => {
    const writes = membersOf(writer[keyword]);
    return [...membersOf(reader[keyword])].flatMap(([name, read]) => {
      const [written, at] = [writes.get(name), `/${keyword}/${name}`];
      if (isNode(read)) {
        if (isNode(written)) return under(at, compare(read, written));
        return problem('DEPENDENCY_SCHEMA_ADDED', 'only the reader has this rule', at);
      }
      const given = new Set(listOf(written));
      if (listOf(read).every((each) => given.has(each))) return [];
      const code = written === undefined ? 'DEPENDENCY_ARRAY_ADDED' : 'DEPENDENCY_ARRAY_EXTENDED';
      return problem(code, `with "${name}", the reader needs properties that the writer may leave out`, at);
    });
  });
}

/** An array's leading items and its rule for the rest, in the words of any draft. */
function itemsOf({ items, prefixItems, additionalItems }: Struct): [Node[], Node] {
  if (Array.isArray(items)) return [items.map(nodeOf), nodeOf(additionalItems)];
  return [listOf(prefixItems).map(nodeOf), nodeOf(items)];
}

export function arrayProblems(reader: Struct, writer: Struct, compare: Compare<Node>): Problem[] {
  const [[reads, readRest], [writes, writtenRest]] = [itemsOf(reader), itemsOf(writer)];
  const leading = (reads.length > writes.length ? reads : writes).flatMap((_, at) =>
    under(`/items/${at}`, slotProblems('ITEM', [reads[at], readRest], [writes[at], writtenRest], compare)),
  );
  const rest =
    reads.length + writes.length === 0
      ? under('/items', compare(readRest, writtenRest))
      : under('/additionalItems', othersProblems('ADDITIONAL_ITEMS', readRest, writtenRest, compare));
  const unique =
    reader.uniqueItems === true && writer.uniqueItems !== true
      ? [problem('UNIQUE_ITEMS_ADDED', 'the writer may repeat an item', '/uniqueItems')]
      : [];
  return [...leading, ...rest, ...unique, ...tightened(reader, writer, ['maxItems', 'minItems'])];
}
