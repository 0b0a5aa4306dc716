import { RegistryError } from '../errors.js';
import { MAX_IDS, MAX_STORED_BYTES, MAX_SUBJECTS } from '../limits.js';
import { GLOBAL } from '../subject-name.js';
import { type Entry, isVacant } from './entries.js';
import type { SchemaTopic } from './schema-topic.js';

/** Refuses what would add an id, a subject or a version past a limit. A full registry can still be emptied. */
export function checkRoom({ catalog, bytes }: SchemaTopic['ledger'], entries: readonly Entry[]): void {
  const full = (limit: string): RegistryError =>
    new RegistryError('not-permitted', `The schema registry is full: its limit is ${limit}.`);
  let grows = false;
  for (const entry of entries) {
    if (entry.kind === 'schema' && catalog.idCount >= MAX_IDS && !catalog.holderOf(entry.context, entry.id)) {
      throw full(`${MAX_IDS} ids`);
    }
    if (entry.kind !== 'subject' || entry.name === GLOBAL) continue;
    const before = catalog.subject(entry.name);
    if (isVacant(before) && catalog.subjectCount >= MAX_SUBJECTS) {
      throw full(`${MAX_SUBJECTS} subjects. Delete some permanently`);
    }
    grows ||= isVacant(before) || entry.versions.length > before.versions.length;
  }
  const hasSchema = entries.some(({ kind }) => kind === 'schema');
  if ((grows || hasSchema) && bytes + Buffer.byteLength(JSON.stringify(entries)) > MAX_STORED_BYTES) {
    throw full(`${MAX_STORED_BYTES} bytes. Delete some versions permanently`);
  }
}
