import { createHash } from 'node:crypto';
import { isStruct, type Value } from '../../../../core/sdk/index.js';
import { RegistryError } from '../errors.js';
import type { Examination, Examiner, Findings } from '../formats/examine.js';
import { SCHEMA_TYPES, type SchemaType, type Source } from '../formats/format.js';
import { MAX_INT, MAX_REFERENCES, MAX_SCHEMA_BYTES } from '../limits.js';
import type { Catalog } from '../store/catalog.js';
import type { Reference, SchemaContent, Version } from '../store/entries.js';
import { contextOf } from '../subject-name.js';
import { bodyOf, type Call, firstStated, flag, LATEST } from './call.js';
import { pinned, sourceOf } from './references.js';

const DATA_CONTRACT_KEYS = ['metadata', 'ruleSet', 'schemaTagsToAdd', 'schemaTagsToRemove'];

/** A schema as a client sent it for a subject. */
export interface Submission {
  readonly subject: string;
  readonly type: SchemaType;
  readonly text: string;
  readonly references: readonly Reference[];
  readonly normalize: boolean;
  readonly id: number | undefined;
  readonly version: number | undefined;
}

const invalid = (why: string): RegistryError =>
  new RegistryError('invalid-schema', `Invalid schema: ${why}.`);

export function submissionOf(catalog: Catalog, call: Call): Submission {
  const body = bodyOf(call);
  const { schema: text, schemaType } = body;
  const type = SCHEMA_TYPES.find((each) => each === (schemaType ?? 'AVRO'));
  if (!type) throw invalid(`"schemaType" must be one of ${SCHEMA_TYPES.join(', ')}`);
  if (typeof text !== 'string' || text.trim() === '') throw invalid('"schema" must be its text, as a string');
  const contract = firstStated(body, DATA_CONTRACT_KEYS);
  if (contract) throw invalid(`"${contract}" is part of a data contract, which this registry does not keep`);
  const listed = body.references ?? [];
  if (!Array.isArray(listed) || listed.length > MAX_REFERENCES) {
    throw invalid(`"references" must be a list of at most ${MAX_REFERENCES}`);
  }
  const references = listed.map(referenceOf);
  checkSize(text, references);
  const { subject } = call;
  return {
    subject,
    type,
    text,
    references: pinned(catalog, contextOf(subject), references),
    normalize: flag(call, 'normalize') || (catalog.normalizes(subject) ?? false),
    id: optionalNumber(body.id, 'id', 0),
    version: optionalNumber(body.version, 'version', 1),
  };
}

function checkSize(text: string, references: readonly Reference[]): void {
  if (Buffer.byteLength(JSON.stringify([text, references])) <= MAX_SCHEMA_BYTES) return;
  throw new RegistryError(
    'too-large',
    `The schema is over ${MAX_SCHEMA_BYTES} bytes. Split it with references.`,
  );
}

/** Clients say "none" with a number below the least. */
function optionalNumber(value: Value | undefined, key: string, least: number): number | undefined {
  const number = typeof value === 'string' && /^-?\d+$/.test(value) ? Number(value) : (value ?? -1);
  if (typeof number !== 'number' || !Number.isInteger(number) || number > MAX_INT) {
    throw new RegistryError('bad-request', `"${key}" must be a whole number, at most ${MAX_INT}.`);
  }
  return number < least ? undefined : number;
}

function referenceOf(json: Value): Reference {
  const { name, subject, version } = isStruct(json) ? json : {};
  if (typeof name !== 'string' || typeof subject !== 'string' || !version) {
    throw invalid('each reference needs a "name", a "subject" and a "version"');
  }
  return { name, subject, version: optionalNumber(version, 'version', 1) ?? LATEST };
}

async function findingsOf(examine: Examiner, examination: Examination): Promise<Findings> {
  const outcome = await examine(examination);
  if ('invalid' in outcome) throw invalid(outcome.invalid.replace(/\.$/, ''));
  return outcome;
}

/** The submission as it would be stored. */
export async function contentOf(
  catalog: Catalog,
  examine: Examiner,
  sent: Submission,
): Promise<SchemaContent> {
  const { type, normalize } = sent;
  const source = sourceOf(catalog, contextOf(sent.subject), sent);
  const { text, digests } = await findingsOf(examine, { source, normalize });
  const sorted = [...new Map(sent.references.map((each) => [JSON.stringify(each), each]))]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, each]) => each);
  const references = normalize ? sorted : sent.references;
  checkSize(text, references);
  const fingerprint = (digest: string, of: readonly Reference[]): string =>
    createHash('sha256')
      .update(JSON.stringify([type, digest, of]))
      .digest('base64url');
  return {
    type,
    text,
    references,
    fingerprints: {
      exact: fingerprint(digests.exact, references),
      normalized: fingerprint(digests.normalized, sorted),
      standalone: digests.standalone && fingerprint(digests.standalone, []),
    },
  };
}

/** Why the submission may not follow these versions, oldest first, at its subject's level. */
export async function incompatibilities(
  catalog: Catalog,
  examine: Examiner,
  sent: Submission,
  earlier: readonly Version[],
): Promise<readonly string[]> {
  const { subject } = sent;
  const context = contextOf(subject);
  const level = catalog.level(subject);
  const known = new Map<SchemaContent, Source>();
  const compared = level === 'NONE' ? [] : level.endsWith('_TRANSITIVE') ? earlier : earlier.slice(-1);
  const versions = compared.toReversed().map((each) => ({
    version: each.version,
    source: sourceOf(catalog, context, catalog.schemaOf(subject, each), known),
  }));
  const source = sourceOf(catalog, context, sent, known);
  return (await findingsOf(examine, { source, normalize: false, against: { level, versions } }))
    .incompatibilities;
}
