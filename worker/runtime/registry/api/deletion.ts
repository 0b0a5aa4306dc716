import { noSubject, RegistryError } from '../errors.js';
import type { Catalog } from '../store/catalog.js';
import type { Plan } from '../store/commit.js';
import type { Subject, Version } from '../store/entries.js';
import { type Call, flag, LATEST, versionOf } from './call.js';
import { findVersion } from './queries.js';
import { referrersOf } from './references.js';
import { checkWritable } from './settings.js';

const SOFT_DELETED = 'was soft deleted. Set permanent=true to delete permanently';
const STILL_LIVE = 'was not deleted first before being permanently deleted';

export function deleteSubject(catalog: Catalog, call: Call): Plan {
  const { subject } = call;
  const permanent = flag(call, 'permanent');
  const [all, live] = [catalog.versions(subject, true), catalog.versions(subject)];
  if (all.length === 0) throw noSubject(subject);
  if (!permanent && live.length === 0) {
    throw new RegistryError('subject-soft-deleted', `Subject '${subject}' ${SOFT_DELETED}`);
  }
  if (permanent && live.length > 0) {
    throw new RegistryError('subject-not-soft-deleted', `Subject '${subject}' ${STILL_LIVE}`);
  }
  const doomed = permanent ? all : live;
  return {
    entries: [without(catalog, subject, doomed, permanent)],
    answer: doomed.map(({ version }) => version),
  };
}

export function deleteVersion(catalog: Catalog, call: Call): Plan {
  const { subject } = call;
  const permanent = flag(call, 'permanent');
  const wanted = versionOf(call);
  const found = findVersion(catalog, subject, wanted, permanent || wanted !== LATEST);
  const label = `Subject '${subject}' Version ${found.version}`;
  if (!permanent && found.deleted)
    throw new RegistryError('version-soft-deleted', `${label} ${SOFT_DELETED}`);
  if (permanent && !found.deleted)
    throw new RegistryError('version-not-soft-deleted', `${label} ${STILL_LIVE}`);
  return { entries: [without(catalog, subject, [found], permanent)], answer: found.version };
}

function without(catalog: Catalog, name: string, doomed: readonly Version[], permanent: boolean): Subject {
  checkWritable(catalog, name);
  const numbers = new Set(doomed.map(({ version }) => version));
  // A soft-deleted schema still decodes records, so what it refers to must outlast it.
  const user = referrersOf(catalog, name, numbers)
    .flatMap((schema) => catalog.uses(schema))
    .find((use) => (permanent || !use.deleted) && !(use.subject === name && numbers.has(use.version)));
  if (user) {
    throw new RegistryError(
      'referenced',
      `One or more references exist to the schema: version ${user.version} of subject '${user.subject}' refers to it.`,
    );
  }
  const subject = catalog.subject(name);
  if (permanent)
    return { ...subject, versions: subject.versions.filter(({ version }) => !numbers.has(version)) };
  const versions = subject.versions.map((each): Version =>
    numbers.has(each.version) ? { ...each, deleted: true } : each,
  );
  // A subject's own settings go with its last live version.
  return versions.every(({ deleted }) => deleted)
    ? { kind: 'subject', name, versions }
    : { ...subject, versions };
}

/** Drops the text of every schema that no version names, whether a delete or a crash left it so. */
export function spendUnused(catalog: Catalog): Plan {
  const unused = catalog.schemas().filter((schema) => !catalog.isUsed(schema));
  return {
    entries: unused.map(({ context, id, fingerprints }) => ({ kind: 'spent', context, id, fingerprints })),
    answer: undefined,
  };
}
