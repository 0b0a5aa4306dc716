import { noSubject, noVersion, RegistryError } from '../errors.js';
import type { Examiner } from '../formats/examine.js';
import type { Catalog, Use } from '../store/catalog.js';
import type { StoredSchema, Version } from '../store/entries.js';
import { contextOf, DEFAULT_CONTEXT, hasPrefix, qualified, withoutContext } from '../subject-name.js';
import { BareText, type Call, flag, LATEST, paged, versionOf } from './call.js';
import { referrersOf, sourceOf } from './references.js';

/** Avro and an empty list of references go without saying. */
function describeSchema({ type, references, text }: StoredSchema) {
  return {
    schemaType: type === 'AVRO' ? undefined : type,
    references: references.length > 0 ? references : undefined,
    schema: text,
  };
}

export function describeVersion(catalog: Catalog, subject: string, found: Version): object {
  return {
    subject,
    version: found.version,
    id: found.id,
    ...describeSchema(catalog.schemaOf(subject, found)),
  };
}

export function findVersion(
  catalog: Catalog,
  subject: string,
  wanted: number,
  withDeleted: boolean,
): Version {
  const versions = catalog.versions(subject, withDeleted);
  if (versions.length === 0) throw noSubject(subject);
  const found = versions.findLast(({ version }) => wanted === LATEST || version === wanted);
  if (!found) throw noVersion(wanted);
  return found;
}

export function listContexts(catalog: Catalog, call: Call): string[] {
  const inUse = catalog
    .subjects()
    .flatMap(({ name, versions }) => (versions.length > 0 ? contextOf(name) : []));
  return paged(call, [...new Set([DEFAULT_CONTEXT, ...inUse])].sort());
}

export function listSubjects(catalog: Catalog, call: Call): string[] {
  const prefix = call.query.get('subjectPrefix') ?? ':*:';
  const [withDeleted, onlyDeleted] = [flag(call, 'deleted'), flag(call, 'deletedOnly')];
  const listed = catalog.subjects().filter(({ name, versions }) => {
    const isLive = versions.some(({ deleted }) => !deleted);
    return versions.length > 0 && hasPrefix(name, prefix) && (onlyDeleted ? !isLive : isLive || withDeleted);
  });
  return paged(call, listed).map(({ name }) => name);
}

export function listVersions(catalog: Catalog, call: Call): number[] {
  const onlyDeleted = flag(call, 'deletedOnly');
  const versions = catalog.versions(call.subject, onlyDeleted || flag(call, 'deleted'));
  if (versions.length === 0) throw noSubject(call.subject);
  return paged(
    call,
    versions.flatMap(({ version, deleted }) => (deleted || !onlyDeleted ? version : [])),
  );
}

/** One schema may be in thousands of subjects, so a list can be far larger than the registry. */
const MAX_LISTED_CHARACTERS = 2 ** 26;

export function listSchemas(catalog: Catalog, call: Call): object[] {
  const prefix = call.query.get('subjectPrefix') ?? '';
  const [withDeleted, from] = [flag(call, 'deleted'), flag(call, 'latestOnly') ? -1 : 0];
  const all = catalog
    .subjects()
    .filter(({ name }) => hasPrefix(name, prefix))
    .flatMap(({ name }) =>
      catalog
        .versions(name, withDeleted)
        .slice(from)
        .map((found) => ({ name, found })),
    );
  const page = paged(call, all);
  const size = page.reduce((sum, { name, found }) => sum + catalog.schemaOf(name, found).text.length, 0);
  if (size > MAX_LISTED_CHARACTERS) {
    throw new RegistryError(
      'bad-request',
      'The list is too large. Ask for a part with "offset" and "limit".',
    );
  }
  return page.map(({ name, found }) => describeVersion(catalog, name, found));
}

const calledVersion = (catalog: Catalog, call: Call): Version =>
  findVersion(catalog, call.subject, versionOf(call), flag(call, 'deleted'));

export async function getVersion(catalog: Catalog, call: Call, examine: Examiner): Promise<object> {
  const found = calledVersion(catalog, call);
  const schema = await formatted(catalog, call, examine, catalog.schemaOf(call.subject, found));
  return { ...describeVersion(catalog, call.subject, found), schema };
}

export async function getVersionText(catalog: Catalog, call: Call, examine: Examiner): Promise<BareText> {
  const schema = catalog.schemaOf(call.subject, calledVersion(catalog, call));
  return new BareText(await formatted(catalog, call, examine, schema));
}

export function referencedBy(catalog: Catalog, call: Call): number[] {
  const { version } = findVersion(catalog, call.subject, versionOf(call), true);
  const ids = referrersOf(catalog, call.subject, new Set([version]))
    .filter((schema) => catalog.uses(schema).some(({ deleted }) => !deleted))
    .map(({ id }) => id);
  return paged(
    call,
    ids.sort((a, b) => a - b),
  );
}

/** The `subject` of the query chooses the context, and a subject that states none is looked for in all. */
function calledSchema(catalog: Catalog, { id, query }: Call): StoredSchema {
  if (!/^-?\d+$/.test(id)) throw new RegistryError('no-route', 'HTTP 404 Not Found');
  const hint = query.get('subject') ?? '';
  const inUse = (context: string): StoredSchema | undefined => {
    const schema = catalog.holderOf(context, Number(id));
    return schema?.kind === 'schema' && catalog.isUsed(schema) ? schema : undefined;
  };
  const holdsIt = (name: string): boolean =>
    catalog.subject(name).versions.some((each) => each.id === Number(id));
  const owner =
    hint === '' || hint.startsWith(':.') || holdsIt(hint)
      ? qualified(hint)
      : catalog.subjects().find(({ name }) => withoutContext(name) === hint && holdsIt(name))?.name;
  const schema = inUse(contextOf(owner ?? hint));
  if (!schema) throw new RegistryError('no-schema', `Schema ${id} not found`);
  return schema;
}

export async function getSchema(catalog: Catalog, call: Call, examine: Examiner): Promise<object> {
  const schema = calledSchema(catalog, call);
  return {
    ...describeSchema(schema),
    schema: await formatted(catalog, call, examine, schema),
    maxId: flag(call, 'fetchMaxId') ? catalog.highestId(schema.context) : undefined,
  };
}

export async function getSchemaText(catalog: Catalog, call: Call, examine: Examiner): Promise<BareText> {
  return new BareText(await formatted(catalog, call, examine, calledSchema(catalog, call)));
}

function calledUses(catalog: Catalog, call: Call): Use[] {
  const withDeleted = flag(call, 'deleted');
  return catalog.uses(calledSchema(catalog, call)).filter(({ deleted }) => withDeleted || !deleted);
}

export function subjectsOfSchema(catalog: Catalog, call: Call): string[] {
  return paged(call, [...new Set(calledUses(catalog, call).map(({ subject }) => subject))]);
}

export function versionsOfSchema(catalog: Catalog, call: Call): object[] {
  return paged(call, calledUses(catalog, call)).map(({ subject, version }) => ({ subject, version }));
}

async function formatted(
  catalog: Catalog,
  call: Call,
  examine: Examiner,
  schema: StoredSchema,
): Promise<string> {
  const format = call.query.get('format')?.toLowerCase();
  if (schema.type === 'PROTOBUF' && format) {
    throw new RegistryError('bad-request', 'A Protobuf schema is served only as text. Leave out "format".');
  }
  if (format !== 'resolved' || schema.references.length === 0) return schema.text;
  const source = sourceOf(catalog, schema.context, schema);
  const outcome = await examine({ source, normalize: false, wantsStandalone: true });
  if ('invalid' in outcome) throw new RegistryError('invalid-schema', `Invalid schema: ${outcome.invalid}`);
  return outcome.standalone ?? schema.text;
}
