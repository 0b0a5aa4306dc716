import { FatalError } from '../../../core/sdk/index.js';
import type { Properties } from './metadata.js';

export const MAX_SNAPSHOTS = 'headrace.history.max-snapshots';
export const CODEC = 'write.parquet.compression-codec';

const CODECS = ['zstd', 'snappy', 'gzip', 'brotli', 'uncompressed'] as const;
const COUNTS = {
  'write.target-file-size-bytes': 512 * 2 ** 20,
  'write.parquet.row-group-size-bytes': 128 * 2 ** 20,
  'write.metadata.previous-versions-max': 100,
  'commit.manifest.min-count-to-merge': 100,
  'commit.manifest.target-size-bytes': 8 * 2 ** 20,
  [MAX_SNAPSHOTS]: 0,
};
const ONLY: Readonly<Record<string, readonly string[]>> = {
  'format-version': ['2'],
  'write.format.default': ['parquet'],
  [CODEC]: CODECS,
};

/** Matches the names of the properties that a connector can override. */
export const WRITE_PROPERTIES = [
  ...Object.keys({ ...COUNTS, ...ONLY }).filter((name) => name !== 'write.metadata.previous-versions-max'),
  'write.data.path',
  'write.metadata.path',
  'write.metadata.metrics.(?:default|column..+)',
  'commit.manifest-merge.enabled',
].join('|');

/** Why files cannot be written as a table property asks. */
export function propertyProblem(name: string, value: string): string | undefined {
  if (Object.hasOwn(COUNTS, name) && !/^\d+$/.test(value)) return `"${value}" is not a whole number.`;
  if (name === 'encryption.key-id') return 'encrypted tables are not supported.';
  const allowed = Object.hasOwn(ONLY, name) ? ONLY[name] : undefined;
  if (!allowed || allowed.includes(value.toLowerCase())) return undefined;
  return `"${value}" is not supported. Use ${allowed.join(' or ')}.`;
}

export function checkProperties(table: string, properties: Properties): void {
  for (const [name, value] of Object.entries(properties)) {
    const problem = propertyProblem(name, value);
    if (problem)
      throw new FatalError(
        `Table "${table}" has the property ${name}: ${problem} Change it, or set iceberg.tables.write-props.${name}.`,
      );
  }
}

/** The properties that a writer heeds, with Iceberg's defaults. */
export interface TableProperties {
  readonly codec: (typeof CODECS)[number];
  readonly fileBytes: number;
  readonly rowGroupBytes: number;
  readonly dataPath: string | undefined;
  readonly metadataPath: string | undefined;
  readonly previousVersions: number;
  readonly removesOldVersions: boolean;
  readonly manifestsToMerge: number;
  readonly manifestBytes: number;
  readonly maxSnapshots: number;
  readonly nameMapping: string | undefined;
  metricsMode(column: string): string;
}

export function tableProperties(given: Properties = {}): TableProperties {
  const count = (name: keyof typeof COUNTS): number => Number(given[name] ?? COUNTS[name]);
  const flag = (name: string, absent: boolean): boolean =>
    (given[name]?.toLowerCase() ?? `${absent}`) === 'true';
  return {
    codec: CODECS.find((codec) => codec === given[CODEC]?.toLowerCase()) ?? 'gzip',
    fileBytes: count('write.target-file-size-bytes'),
    rowGroupBytes: count('write.parquet.row-group-size-bytes'),
    dataPath: given['write.data.path'],
    metadataPath: given['write.metadata.path'],
    previousVersions: count('write.metadata.previous-versions-max'),
    removesOldVersions: flag('write.metadata.delete-after-commit.enabled', false),
    manifestsToMerge: flag('commit.manifest-merge.enabled', true)
      ? count('commit.manifest.min-count-to-merge')
      : Infinity,
    manifestBytes: count('commit.manifest.target-size-bytes'),
    maxSnapshots: (flag('gc.enabled', true) && count(MAX_SNAPSHOTS)) || Infinity,
    nameMapping: given['schema.name-mapping.default'],
    metricsMode: (column: string): string =>
      (
        given[`write.metadata.metrics.column.${column}`] ??
        given['write.metadata.metrics.default'] ??
        ''
      ).toLowerCase(),
  };
}
