import { getField, isStruct, parseJson, type Struct, type Value } from '../../../../../core/data/index.js';
import { dependenciesOf, type Source } from '../format.js';
import { checkDraft } from './drafts.js';

/** A schema or a part of one. */
export type Node = Struct | boolean;

export interface JsonDocument {
  readonly text: string;
  readonly root: Node;
  /** Where each `$ref` leads, by the object that holds it. */
  readonly targets: ReadonlyMap<Struct, Node>;
}

const ONE_OR_LIST = [
  'additionalItems',
  'additionalProperties',
  'allOf',
  'anyOf',
  'contains',
  'else',
  'if',
  'items',
  'not',
  'oneOf',
  'prefixItems',
  'propertyNames',
  'then',
  'unevaluatedItems',
  'unevaluatedProperties',
];
const BY_NAME = ['dependencies', 'dependentSchemas', 'patternProperties', 'properties'];
const DEFINITIONS = ['$defs', 'definitions'];

export const isNode = (value: Value | undefined): value is Node =>
  typeof value === 'boolean' || isStruct(value);

export function childrenOf(node: Struct, byName = BY_NAME): Node[] {
  const named = byName.map((key) => node[key]).flatMap((each) => (isStruct(each) ? Object.values(each) : []));
  return [...ONE_OR_LIST.flatMap((key) => node[key]), ...named].filter(isNode);
}

/** A document, or a part of one that has an address of its own. */
interface Resource {
  readonly root: Node;
  readonly address: string;
  readonly anchors: Map<string, Node>;
  /** What its document can reach, by name and by address. */
  readonly others: Map<string, Resource>;
}

/** A `$ref` leads into the schema or one of its references. Nothing is ever fetched. */
export function parseJsonSchema(source: Source): JsonDocument {
  const homes = new Map<Struct, Resource>();
  const resources = new Map<Source, Resource>();
  const load = (each: Source): Resource => {
    const root = parseJson(each.text);
    if (!isNode(root)) throw new Error('a JSON Schema is an object, true or false');
    const resource: Resource = { root, address: 'schema:/', anchors: new Map(), others: new Map() };
    const top = index(root, resource, homes);
    for (const { name, source: referenced } of each.references) {
      const other = resources.get(referenced);
      if (!other) continue;
      for (const key of [name, absolute(name, top.address), other.address]) {
        if (key !== resource.address && !top.others.has(key)) top.others.set(key, other);
      }
    }
    resources.set(each, top);
    return top;
  };
  dependenciesOf(source).forEach(load);
  const top = load(source);
  checkDraft(top.root, source.text);

  const targets = new Map<Struct, Node>();
  // Only what the schema reaches: an unused definition may refer to anything.
  const reached = new Map<Node, Resource>([[top.root, top]]);
  for (const [node, around] of reached) {
    if (typeof node === 'boolean') continue;
    const home = homes.get(node) ?? around;
    for (const child of childrenOf(node)) if (!reached.has(child)) reached.set(child, home);
    if (typeof node.$ref !== 'string') continue;
    const [target, within] = follow(node.$ref, home);
    targets.set(node, target);
    if (!reached.has(target)) reached.set(target, within);
  }
  checkNoLoop(targets);
  return { text: source.text, root: top.root, targets };
}

const absolute = (name: string, base: string): string =>
  URL.canParse(name, base) ? new URL(name, base).href : name;

function index(node: Node, around: Resource, homes: Map<Struct, Resource>): Resource {
  if (typeof node === 'boolean') return around;
  const id = node.$id ?? node.id;
  const [address, anchor] = typeof id === 'string' ? id.split('#') : [];
  let home = around;
  if (address) {
    home = {
      root: node,
      address: absolute(address, around.address),
      anchors: new Map(),
      others: around.others,
    };
    home.others.set(home.address, home);
  }
  for (const name of [anchor, node.$anchor, node.$dynamicAnchor]) {
    if (typeof name === 'string') for (const each of [home, around]) each.anchors.set(name, node);
  }
  homes.set(node, home);
  for (const child of childrenOf(node, [...BY_NAME, ...DEFINITIONS])) index(child, home, homes);
  return home;
}

function follow(ref: string, from: Resource): [Node, Resource] {
  const [name = '', fragment = ''] = ref.split('#');
  const within =
    name === '' ? from : (from.others.get(name) ?? from.others.get(absolute(name, from.address)));
  if (!within)
    throw new Error(`"$ref": "${ref}" is not among its references, and the registry fetches nothing`);
  const target = /^(\/|$)/.test(fragment) ? pointedAt(within.root, fragment) : within.anchors.get(fragment);
  if (!isNode(target)) throw new Error(`"$ref": "${ref}" leads to no schema`);
  return [target, within];
}

function pointedAt(root: Node, pointer: string): Value | undefined {
  let value: Value | undefined = root;
  for (const step of decodeURIComponent(pointer).split('/').slice(1)) {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
    value = Array.isArray(value) ? value[Number(key)] : isStruct(value) ? getField(value, key) : undefined;
  }
  return value;
}

function checkNoLoop(targets: ReadonlyMap<Struct, Node>): void {
  const ending = new Set<Node>();
  for (const start of targets.keys()) {
    const chain = new Set<Node>();
    for (let at: Node | undefined = start; isStruct(at) && !ending.has(at); at = targets.get(at)) {
      if (chain.has(at)) throw new Error(`"$ref": ${JSON.stringify(at.$ref)} leads only back to itself`);
      chain.add(at);
    }
    for (const each of chain) ending.add(each);
  }
}
