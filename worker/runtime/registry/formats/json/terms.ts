import { isStruct, type Struct, type Value } from '../../../../../core/data/index.js';
import { isNode, type JsonDocument, type Node } from './document.js';

/** Keywords whose changes no rule covers. The reader may drop one or keep it as it is. */
const OPAQUE = [
  'if',
  'then',
  'else',
  'contains',
  'minContains',
  'maxContains',
  'propertyNames',
  'unevaluatedItems',
  'unevaluatedProperties',
  '$dynamicRef',
  '$recursiveRef',
];

const KEYWORDS_BY_TYPE = {
  string: ['maxLength', 'minLength', 'pattern'],
  number: ['maximum', 'minimum', 'exclusiveMaximum', 'exclusiveMinimum', 'multipleOf'],
  array: ['items', 'prefixItems', 'additionalItems', 'maxItems', 'minItems', 'uniqueItems'],
  object: [
    'properties',
    'patternProperties',
    'additionalProperties',
    'required',
    'dependencies',
    'dependentRequired',
    'dependentSchemas',
    'maxProperties',
    'minProperties',
  ],
};

/** A schema as one kind of condition. One that states several is all of them. */
export type Term =
  | { readonly kind: 'anything' | 'nothing' }
  | { readonly kind: 'type'; readonly type: string; readonly node: Struct }
  | { readonly kind: 'values'; readonly values: readonly Value[] }
  | { readonly kind: 'allOf'; readonly parts: readonly Node[] }
  | { readonly kind: 'anyOf' | 'oneOf'; readonly parts: readonly Node[] }
  | { readonly kind: 'not'; readonly part: Node }
  | { readonly kind: 'ref'; readonly target: Node }
  | { readonly kind: 'opaque'; readonly keywords: Struct; readonly node: Struct };

/** Reads the nodes of these documents as terms, each once. A part that it splits off gets a node of its own. */
export function termReader(documents: readonly JsonDocument[]): (node: Node) => Term {
  const terms = new Map<Node, Term>([
    [true, { kind: 'anything' }],
    [false, { kind: 'nothing' }],
  ]);
  const nodeFor = (term: Term): Node => {
    const node = {};
    terms.set(node, term);
    return node;
  };

  const conditionsOf = (node: Struct): Term[] => {
    const found: Term[] = [];
    const types = typesOf(node).map((type): Term => ({ kind: 'type', type, node }));
    if (types.length > 1) found.push({ kind: 'anyOf', parts: types.map(nodeFor) });
    else found.push(...types);
    if (Array.isArray(node.enum)) found.push({ kind: 'values', values: node.enum });
    if (node.const !== undefined) found.push({ kind: 'values', values: [node.const] });
    for (const kind of ['allOf', 'anyOf', 'oneOf'] as const) {
      const parts = node[kind];
      if (Array.isArray(parts)) found.push({ kind, parts: parts.filter(isNode) });
    }
    if (isNode(node.not)) found.push({ kind: 'not', part: node.not });
    const target = documents.map(({ targets }) => targets.get(node)).find(isNode);
    if (target !== undefined) found.push({ kind: 'ref', target });
    const opaque = Object.entries(node).filter(([key]) => OPAQUE.includes(key));
    if (opaque.length > 0) found.push({ kind: 'opaque', keywords: Object.fromEntries(opaque), node });
    return found;
  };

  return (node) => {
    const known = terms.get(node);
    if (known) return known;
    const conditions = isStruct(node) ? conditionsOf(node) : [];
    const term: Term =
      conditions.length > 1
        ? { kind: 'allOf', parts: conditions.map(nodeFor) }
        : (conditions[0] ?? { kind: 'anything' });
    terms.set(node, term);
    return term;
  };
}

/** As in Confluent's registry, a schema that states no type has the type that its keywords are about. */
function typesOf(node: Struct): string[] {
  if (node.type !== undefined) return [node.type].flat().filter((each) => typeof each === 'string');
  return Object.entries(KEYWORDS_BY_TYPE).flatMap(([type, keywords]) =>
    keywords.some((keyword) => node[keyword] !== undefined) ? type : [],
  );
}
