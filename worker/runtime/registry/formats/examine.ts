import { createHash } from 'node:crypto';
import { messageOf } from '../../../../core/sdk/errors.js';
import {
  type Format,
  type Level,
  MAX_PROBLEMS,
  type Problem,
  type SchemaType,
  type Source,
} from './format.js';

const MAX_MESSAGE_LENGTH = 1_000;

export interface Earlier {
  readonly version: number;
  readonly source: Source;
}

export interface Examination {
  readonly source: Source;
  readonly normalize: boolean;
  /** The versions that it must fit. Only the first that it does not fit is reported. */
  readonly against?: { readonly level: Level; readonly versions: readonly Earlier[] };
  readonly wantsStandalone?: boolean;
}

export interface Findings {
  readonly text: string;
  readonly digests: { readonly exact: string; readonly normalized: string; readonly standalone?: string };
  readonly incompatibilities: readonly string[];
  readonly standalone?: string;
}

export type Outcome = Findings | { readonly invalid: string };
export type Examiner = (examination: Examination) => Promise<Outcome>;

const FORMATS: Record<SchemaType, () => Promise<Format<unknown>>> = {
  AVRO: async () => (await import('./avro/index.js')).avro,
  PROTOBUF: async () => (await import('./protobuf/index.js')).protobuf,
  JSON: async () => (await import('./json/index.js')).jsonSchema,
};

const digest = (text: string): string => createHash('sha256').update(text).digest('base64url');
const clipped = (text: string): string =>
  text.length > MAX_MESSAGE_LENGTH ? `${text.slice(0, MAX_MESSAGE_LENGTH)}...` : text;

/** All the work whose cost a schema's author decides. */
export const examine: Examiner = async ({ source, normalize, against, wantsStandalone }) => {
  const format = await FORMATS[source.type]();
  try {
    const schema = format.parse(source);
    const normalized = format.spell(schema, true);
    const { text, identity } = normalize ? normalized : format.spell(schema, false);
    const standalone = source.references.length > 0 ? format.standalone?.(schema) : undefined;
    let incompatibilities: string[] = [];
    for (const earlier of against?.versions ?? []) {
      incompatibilities = compare(format, source.type, schema, earlier, against?.level ?? 'NONE');
      if (incompatibilities.length > 0) break;
    }
    return {
      text,
      digests: {
        exact: digest(identity),
        normalized: digest(normalized.identity),
        standalone: standalone && digest(standalone),
      },
      incompatibilities,
      standalone: wantsStandalone ? standalone : undefined,
    };
  } catch (error) {
    return { invalid: clipped(messageOf(error)) };
  }
};

function compare(format: Format<unknown>, type: SchemaType, schema: unknown, earlier: Earlier, level: Level) {
  const old = `version ${earlier.version}`;
  if (earlier.source.type !== type) {
    return [`SCHEMA_TYPE_CHANGED: the new schema is ${type}, and ${old} is ${earlier.source.type}`];
  }
  const say = (reader: string, writer: string) => (problem: Problem) =>
    `${problem.code} at ${clipped(problem.path)}: ${clipped(problem.detail)} (reader: ${reader}, writer: ${writer})`;
  const parsed = format.parse(earlier.source);
  const backward = level.startsWith('FORWARD') ? [] : format.problems(schema, parsed);
  const forward = level.startsWith('BACKWARD') ? [] : format.problems(parsed, schema);
  return [
    ...backward.slice(0, MAX_PROBLEMS).map(say('the new schema', old)),
    ...forward.slice(0, MAX_PROBLEMS).map(say(old, 'the new schema')),
  ];
}
