import { FatalError, messageOf } from '../../../core/sdk/index.js';
import type { Api } from '../api.js';
import { HttpError } from './remote.js';

interface Version {
  readonly subject: string;
  readonly version: number;
  readonly id: number;
  readonly schema: string;
  readonly schemaType?: string;
  readonly references?: readonly object[];
  readonly deleted?: boolean;
}

export interface RegistryCopy {
  readonly copied: number;
  /** The versions that could not be copied, each with the reason. */
  readonly clashes: readonly string[];
}

/** Deleted versions too, since records that are still in a topic may carry their ids. */
async function versionsIn(registry: Api): Promise<Version[]> {
  const all: Version[] = [];
  const query = 'deleted=true';
  const live = new Set(await registry<string[]>('GET', ['subjects']));
  for (const subject of await registry<string[]>('GET', ['subjects'], { query })) {
    const path = ['subjects', subject, 'versions'];
    const kept = live.has(subject) ? await registry<number[]>('GET', path) : [];
    for (const version of await registry<number[]>('GET', path, { query }))
      all.push({
        ...(await registry<Version>('GET', [...path, version], { query })),
        deleted: !kept.includes(version),
      });
  }
  return all;
}

/** The versions of `one` that `other` lacks, or has under another id. Lowest id first, so that a schema follows those it refers to. */
export async function versionsLacking(one: Api, other: Api): Promise<Version[]> {
  const key = ({ subject, version, id }: Version): string => `${id} ${version} ${subject}`;
  const present = new Set((await versionsIn(other)).map(key));
  return (await versionsIn(one))
    .filter((each) => !present.has(key(each)))
    .sort((a, b) => a.id - b.id || a.version - b.version);
}

/** Copies what is missing, with its ids and version numbers. Running it again copies only what is new. */
export async function copyRegistry(from: Api, to: Api): Promise<RegistryCopy> {
  const missing = await versionsLacking(from, to);
  if (missing.length === 0) return { copied: 0, clashes: [] };
  const subjects = [...new Set(missing.map(({ subject }) => subject))];
  const clashes: string[] = [];
  try {
    for (const subject of subjects)
      await to('PUT', ['mode', subject], { body: { mode: 'IMPORT' }, query: 'force=true' });
    for (const { subject, version, id, schema, schemaType, references, deleted } of missing) {
      try {
        await to('POST', ['subjects', subject, 'versions'], {
          body: { version, id, schema, schemaType, references },
        });
        if (deleted) await to('DELETE', ['subjects', subject, 'versions', version]);
      } catch (error) {
        if (!(error instanceof FatalError)) throw error;
        clashes.push(`${subject} version ${version} (id ${id}): ${messageOf(error)}`);
      }
    }
  } finally {
    for (const subject of subjects) await to('DELETE', ['mode', subject]).catch(() => undefined);
  }
  for (const path of [['config'], ...subjects.map((subject) => ['config', subject])]) {
    const compatibility = await levelAt(from, path);
    if (compatibility) await to('PUT', path, { body: { compatibility } });
  }
  return { copied: missing.length - clashes.length, clashes };
}

async function levelAt(registry: Api, path: readonly string[]): Promise<string | undefined> {
  try {
    return (await registry<{ compatibilityLevel?: string }>('GET', path)).compatibilityLevel;
  } catch (error) {
    if (error instanceof HttpError && error.status === 404) return undefined;
    throw error;
  }
}
