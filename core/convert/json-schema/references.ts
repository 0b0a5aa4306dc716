import { unescape } from 'node:querystring';
import { isStruct, parseJson, type Value } from '../../data/index.js';
import type { SchemaSource } from '../registry/format.js';
import { memberOf, textOf } from '../registry/json-members.js';

/** A part of a schema, with the document that its `#` references are within. */
export interface Part {
  readonly json: Value;
  readonly document: Value;
}

export interface Documents {
  readonly top: Value;
  /** By the names that the registry gives them. Nothing is ever fetched from a URL in a schema. */
  readonly others: ReadonlyMap<string, Value>;
}

export function parseDocuments({ text, references }: SchemaSource): Documents {
  return {
    top: parseJson(text),
    others: new Map(references.map(({ name, text }) => [name, parseJson(text)])),
  };
}

/** What a `$ref` points to, if that is in the documents. */
export function follow(reference: string, from: Value, { top, others }: Documents): Part | undefined {
  const [address = '', pointer = ''] = reference.split('#');
  const byId = (): Value | undefined =>
    [top, ...others.values()].find((each) => textOf(each, '$id') === address);
  const document = address === '' ? from : (others.get(address) ?? byId());
  if (document === undefined || !/^(\/|$)/.test(pointer)) return undefined;
  let json: Value | undefined = document;
  for (const step of pointer.split('/').slice(1)) {
    const name = unescape(step).replaceAll('~1', '/').replaceAll('~0', '~');
    json = Array.isArray(json) ? json[Number(name)] : memberOf(json, name);
  }
  return isStruct(json) ? { json, document } : undefined;
}
