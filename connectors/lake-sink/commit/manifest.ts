import { FatalError, isStruct, parseJson, type Value } from '../../../core/sdk/index.js';
import type { PartName } from '../files/part-formats.js';

export const MANIFEST_VERSION = 1;

export interface CommittedFile {
  /** A name in the series' staging folder. */
  readonly staged: string;
  /** Relative to the folder of the series, so that the lake can be moved or opened from a folder above it. */
  readonly path: string;
  readonly firstOffset: number;
  readonly lastOffset: number;
  readonly records: number;
  readonly bytes: number;
  /** Absent, as `gaps` is, in the manifests of earlier releases. */
  readonly crc32c?: number;
  /** Which offsets between the first and the last are not in the file, if any. See `OffsetRuns`. */
  readonly gaps?: string;
  /** Absent for a file of values. */
  readonly part?: Exclude<PartName, 'values'>;
  /** The destination, where it is not the topic that was read. */
  readonly topic?: string;
}

/**
 * A stored format. Each manifest holds the whole state of its series, so only the newest is ever needed.
 * A later release may add fields; it raises `version` only when ignoring them would be wrong.
 */
export interface Manifest {
  readonly version: typeof MANIFEST_VERSION;
  readonly connector: string;
  readonly topic: string;
  readonly topicId: string;
  readonly partition: number;
  /** How often offsets were reset. It is part of file names, as offsets may then come round again. */
  readonly resets: number;
  /** Every earlier offset is settled. Null leaves the start to the consumer group. */
  readonly nextOffset: number | null;
  readonly files: readonly CommittedFile[];
}

/** False for a file with gaps in a manifest of an earlier release. */
export function hasKnownOffsets({ gaps, firstOffset, lastOffset, records }: CommittedFile): boolean {
  return gaps !== undefined || records === lastOffset - firstOffset + 1;
}

export function parseManifest(text: string, where: string): Manifest {
  const damaged = (): FatalError =>
    new FatalError(`The manifest "${where}" is damaged. Restore it from a backup, or change topics.dir.`);
  const count = (value: Value | undefined): number => {
    if (typeof value !== 'number' || !Number.isSafeInteger(value) || value < 0) throw damaged();
    return value;
  };
  const name = (value: Value | undefined, pattern = /^/): string => {
    if (typeof value !== 'string' || !pattern.test(value)) throw damaged();
    return value;
  };

  let json: Value;
  try {
    json = parseJson(text);
  } catch {
    throw damaged();
  }
  if (!isStruct(json)) throw damaged();
  if (count(json.version) !== MANIFEST_VERSION) {
    throw new FatalError(
      `The manifest "${where}" has version ${count(json.version)}, and this release reads version ${MANIFEST_VERSION}. Upgrade Headrace.`,
    );
  }
  if (!Array.isArray(json.files)) throw damaged();
  return {
    version: MANIFEST_VERSION,
    connector: name(json.connector),
    topic: name(json.topic),
    topicId: name(json.topicId),
    partition: count(json.partition),
    resets: count(json.resets),
    nextOffset: json.nextOffset === null ? null : count(json.nextOffset),
    files: json.files.map((file) => {
      if (!isStruct(file)) throw damaged();
      return {
        staged: name(file.staged, /^\w[\w.-]*$/),
        path: name(file.path, /^[^\\\0]+$/),
        firstOffset: count(file.firstOffset),
        lastOffset: count(file.lastOffset),
        records: count(file.records),
        bytes: count(file.bytes),
        crc32c: file.crc32c === undefined ? undefined : count(file.crc32c),
        gaps: file.gaps === undefined ? undefined : name(file.gaps, /^[\w+/=]+$/),
        part: file.part === 'keys' || file.part === 'headers' ? file.part : undefined,
        topic: file.topic === undefined ? undefined : name(file.topic),
      };
    }),
  };
}
