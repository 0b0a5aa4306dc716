import { FatalError, messageOf } from '../../../core/sdk/index.js';
import type { Api } from '../api.js';
import { HttpError } from './remote.js';

/** The parts of a data contract, in a version and in a subject's config. */
const CONTRACT_KEYS = [
  'metadata',
  'ruleSet',
  'defaultMetadata',
  'overrideMetadata',
  'defaultRuleSet',
  'overrideRuleSet',
];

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
  /** The metadata and rules that were left behind, since the embedded registry keeps none. */
  readonly contracts: readonly string[];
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
  if (missing.length === 0) return { copied: 0, clashes: [], contracts: [] };
  const subjects = [...new Set(missing.map(({ subject }) => subject))];
  const clashes: string[] = [];
  const contracts = missing.flatMap((each) => contractIn(each, `${each.subject} version ${each.version}`));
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
    const config = await configAt(from, path);
    contracts.push(...contractIn(config, path[1] ?? 'the registry'));
    const compatibility = config.compatibilityLevel;
    if (compatibility) await to('PUT', path, { body: { compatibility } });
  }
  return { copied: missing.length - clashes.length, clashes, contracts };
}

function contractIn(body: object, owner: string): string[] {
  const parts = Object.entries(body).flatMap(([key, value]) =>
    CONTRACT_KEYS.includes(key) && value ? key : [],
  );
  if (parts.length === 0) return [];
  return [
    `the ${parts.join(' and ')} of ${owner}. No rule, such as one that encrypts a field, is applied here.`,
  ];
}

async function configAt(registry: Api, path: readonly string[]): Promise<{ compatibilityLevel?: string }> {
  try {
    return await registry('GET', path);
  } catch (error) {
    if (error instanceof HttpError && error.status === 404) return {};
    throw error;
  }
}
