import { Decimal, isStruct, type Struct, type Value } from '../../../../../core/data/index.js';
import type { Problem } from '../format.js';
import { type Compare, comparePairs, problem, under } from '../pairs.js';
import { sortedJson } from '../sorted.js';
import { tightened } from './bounds.js';
import { arrayProblems, objectProblems } from './containers.js';
import { childrenOf, type JsonDocument, type Node } from './document.js';
import { type Term, termReader } from './terms.js';

type Of<Kind> = Extract<Term, { kind: Kind }>;

const NUMBER_BOUNDS = ['maximum', 'minimum', 'exclusiveMaximum', 'exclusiveMinimum', 'multipleOf'];

/** Where the reader might refuse a document that the writer allows, by the rules of Confluent's registry. */
export function breakingChanges(reader: JsonDocument, writer: JsonDocument): Problem[] {
  const termOf = termReader([reader, writer]);

  const rules = (readNode: Node, writtenNode: Node, compare: Compare<Node>): readonly Problem[] => {
    const [read, written] = [termOf(readNode), termOf(writtenNode)];
    const fits = (left: Node, right: Node): boolean => compare(left, right).length === 0;
    if (read.kind === 'anything' || written.kind === 'nothing') return [];
    if (written.kind === 'ref') return compare(readNode, written.target);
    if (read.kind === 'ref') return compare(read.target, writtenNode);

    if (read.kind === 'oneOf' && written.kind === 'anyOf' && !haveDistinctTypes(written.parts.map(termOf))) {
      return [
        problem('COMBINED_TYPE_CHANGED', 'a value may match several branches of the writer\'s "anyOf"'),
      ];
    }
    if (written.kind === 'anyOf' || written.kind === 'oneOf') {
      return written.parts.flatMap((part) => compare(readNode, part));
    }
    if (read.kind === 'allOf') return read.parts.flatMap((part) => compare(part, writtenNode));
    if (
      (read.kind === 'anyOf' || read.kind === 'oneOf') &&
      read.parts.some((part) => fits(part, writtenNode))
    ) {
      return [];
    }
    if (written.kind === 'allOf') {
      if (written.parts.some((part) => fits(readNode, part))) return [];
      const alike = written.parts.find((part) => termOf(part).kind === read.kind);
      if (alike !== undefined) return compare(readNode, alike);
    }

    switch (read.kind) {
      case 'anyOf':
      case 'oneOf': {
        const alike = read.parts.find((part) => labelOf(termOf(part)) === labelOf(written));
        const detail = `no branch of the reader takes the writer's ${labelOf(written)}`;
        return [
          problem('SUM_TYPE_NARROWED', detail),
          ...(alike === undefined ? [] : compare(alike, writtenNode)),
        ];
      }
      case 'not':
        if (written.kind === 'not' && fits(written.part, read.part)) return [];
        return [problem('NOT_TYPE_EXTENDED', 'the reader rules out more than the writer', '/not')];
      case 'opaque':
        if (written.kind === 'opaque' && isUnchanged(read, written, fits)) return [];
        return [
          problem('CANNOT_BE_JUDGED', `no rule covers a change to ${Object.keys(read.keywords).join(', ')}`),
        ];
      case 'nothing':
        break;
      case 'values':
        if (written.kind === 'values') return valueProblems(read.values, written.values);
        break;
      case 'type':
        if (written.kind === 'type') return typeProblems(read, written, compare);
        if (written.kind === 'values' && takesAll(read, written.values)) return [];
    }
    return [problem('TYPE_CHANGED', `${labelOf(written)} cannot be read as ${labelOf(read)}`)];
  };

  return under('#', comparePairs(reader.root, writer.root, rules));
}

const labelOf = (term: Term): string =>
  term.kind === 'type' ? term.type : term.kind === 'values' ? 'enum' : term.kind;

function haveDistinctTypes(terms: readonly Term[]): boolean {
  const types = terms.map((term) =>
    term.kind === 'type' ? term.type.replace('integer', 'number') : undefined,
  );
  return terms.length === 1 || (!types.includes(undefined) && new Set(types).size === types.length);
}

/** The same words may mean something else through a `$ref`, so the schemas within must also fit both ways. */
function isUnchanged(
  read: Of<'opaque'>,
  written: Of<'opaque'>,
  fits: (a: Node, b: Node) => boolean,
): boolean {
  // What "unevaluated" covers depends on every keyword beside it.
  const isWide = Object.keys(read.keywords).some((keyword) => keyword.startsWith('unevaluated'));
  const namesIn = ({ properties }: Struct): string[] => Object.keys(isStruct(properties) ? properties : {});
  const besides = ({ node }: Of<'opaque'>): Value =>
    isWide ? [namesIn(node).sort(), ...EVALUATING.map((keyword) => node[keyword] ?? null)] : null;
  if (sortedJson([read.keywords, besides(read)]) !== sortedJson([written.keywords, besides(written)]))
    return false;
  const others = childrenOf(written.keywords);
  return childrenOf(read.keywords).every((part, index) => {
    const other = others[index] ?? part;
    return fits(part, other) && fits(other, part);
  });
}

const EVALUATING = [
  '$ref',
  'additionalItems',
  'additionalProperties',
  'allOf',
  'anyOf',
  'dependentSchemas',
  'items',
  'oneOf',
  'patternProperties',
  'prefixItems',
];

function valueProblems(read: readonly Value[], written: readonly Value[]): Problem[] {
  const known = new Set(read.map(sortedJson));
  const missing = written.map(sortedJson).filter((each) => !known.has(each));
  if (missing.length === 0) return [];
  const code = written.length - missing.length === known.size ? 'ENUM_ARRAY_NARROWED' : 'ENUM_ARRAY_CHANGED';
  return [problem(code, `the reader lacks ${missing.join(', ')}`, '/enum')];
}

/** Whether a scalar type with no bounds holds each of these values. */
function takesAll({ type, node }: Of<'type'>, values: readonly Value[]): boolean {
  if ([...NUMBER_BOUNDS, 'maxLength', 'minLength', 'pattern'].some((keyword) => keyword in node))
    return false;
  return values.every((value) => {
    if (typeof value === 'bigint' || Number.isInteger(value)) return type === 'integer' || type === 'number';
    if (value instanceof Decimal) return type === 'number';
    return value === null ? type === 'null' : typeof value !== 'object' && typeof value === type;
  });
}

function typeProblems(read: Of<'type'>, written: Of<'type'>, compare: Compare<Node>): Problem[] {
  const [reader, writer] = [read.node, written.node];
  if (read.type !== written.type && !(read.type === 'number' && written.type === 'integer')) {
    // Connect's bytes are a string or, as a decimal, a number.
    if (reader['connect.type'] === 'bytes' && writer['connect.type'] === 'bytes') return [];
    const code = read.type === 'integer' && written.type === 'number' ? 'TYPE_NARROWED' : 'TYPE_CHANGED';
    return [problem(code, `${written.type} cannot be read as ${read.type}`)];
  }
  switch (read.type) {
    case 'object':
      return objectProblems(reader, writer, compare);
    case 'array':
      return arrayProblems(reader, writer, compare);
    case 'integer':
    case 'number':
      return tightened(reader, writer, NUMBER_BOUNDS);
    case 'string': {
      const problems = tightened(reader, writer, ['maxLength', 'minLength']);
      if (reader.pattern === undefined || reader.pattern === writer.pattern) return problems;
      const code = writer.pattern === undefined ? 'PATTERN_ADDED' : 'PATTERN_CHANGED';
      return [
        ...problems,
        problem(code, "the writer's strings may not match the reader's pattern", '/pattern'),
      ];
    }
    default:
      return [];
  }
}
