import { RegistryError } from '../errors.js';
import type { Source } from '../formats/format.js';
import { MAX_REFERENCE_DEPTH, MAX_REFERENCES } from '../limits.js';
import type { Catalog } from '../store/catalog.js';
import type { Reference, SchemaContent, StoredSchema } from '../store/entries.js';
import { qualified } from '../subject-name.js';
import { LATEST } from './call.js';

type Referring = Pick<SchemaContent, 'type' | 'text' | 'references'>;

function targetOf(catalog: Catalog, context: string, reference: Reference) {
  const subject = qualified(reference.subject, context);
  const found =
    reference.version === LATEST
      ? catalog.subject(subject).versions.findLast(({ deleted }) => !deleted)
      : catalog.version(subject, reference.version);
  if (found) return { version: found.version, schema: catalog.schemaOf(subject, found) };
  throw new RegistryError(
    'invalid-schema',
    `Invalid schema: it refers to version ${reference.version} of subject '${subject}', which is not registered.`,
  );
}

/** The references with "the latest" replaced by its number, so that a schema never changes its meaning. */
export function pinned(catalog: Catalog, context: string, references: readonly Reference[]): Reference[] {
  return references.map((each) => ({ ...each, version: targetOf(catalog, context, each).version }));
}

/** A schema with all that it refers to. Several calls may share `known`, and then share what they both reach. */
export function sourceOf(
  catalog: Catalog,
  context: string,
  schema: Referring,
  known = new Map<Referring, Source>(),
): Source {
  let reached = 0;
  const visit = (each: Referring, within: string, depth: number): Source => {
    const seen = known.get(each);
    if (seen) return seen;
    if (reached++ > MAX_REFERENCES) {
      throw new RegistryError('too-large', `The schema reaches over ${MAX_REFERENCES} others by reference.`);
    }
    if (depth > MAX_REFERENCE_DEPTH) {
      throw new RegistryError(
        'too-large',
        `The schema has a chain of over ${MAX_REFERENCE_DEPTH} references.`,
      );
    }
    const references = each.references.map((reference) => {
      const target = targetOf(catalog, within, reference).schema;
      if (target.type !== each.type) {
        const clash = `it is ${each.type}, and its reference "${reference.name}" is ${target.type}`;
        throw new RegistryError('invalid-schema', `Invalid schema: ${clash}.`);
      }
      return { name: reference.name, source: visit(target, target.context, depth + 1) };
    });
    const source = { type: each.type, text: each.text, references };
    known.set(each, source);
    return source;
  };
  return visit(schema, context, 0);
}

/** The schemas that refer to one of these versions of a subject. */
export function referrersOf(
  catalog: Catalog,
  subject: string,
  versions: ReadonlySet<number>,
): StoredSchema[] {
  return catalog
    .schemas()
    .filter(({ context, references }) =>
      references.some((each) => versions.has(each.version) && qualified(each.subject, context) === subject),
    );
}
