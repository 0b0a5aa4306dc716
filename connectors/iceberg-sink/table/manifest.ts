import { createHash, randomUUID } from 'node:crypto';
import { stringifyJson } from '../../../core/sdk/index.js';
import type { Files } from '../catalog/files.js';
import type { TableSchema } from '../schema/types.js';
import { avroFile, readAvroFile } from './avro-file.js';
import { avroNameOf, manifestSchema } from './avro-schemas.js';
import type { Manifest, PartitionSummary } from './manifest-list.js';
import type { Long, PartitionSpec } from './metadata.js';
import { Partitioning } from './partitioning.js';
import { boundBytes, isBefore, type Stored } from './values.js';

export const STATUS = { existing: 0, added: 1, deleted: 2 } as const;

type ByColumn<T> = { key: number; value: T }[];

export type DataFile = {
  content: number;
  file_path: string;
  file_format: string;
  partition: Record<string, Stored>;
  record_count: number;
  file_size_in_bytes: number;
  column_sizes: ByColumn<number>;
  value_counts: ByColumn<number>;
  null_value_counts: ByColumn<number>;
  nan_value_counts: ByColumn<number>;
  lower_bounds: ByColumn<Buffer>;
  upper_bounds: ByColumn<Buffer>;
  split_offsets: number[];
};

/** A null sequence number is the manifest's own, so a new manifest stays good when its commit is tried again. */
export type Entry = {
  status: number;
  snapshot_id: Long | null;
  sequence_number: number | null;
  file_sequence_number: number | null;
  data_file: DataFile;
};

/** What the files of one manifest have in common. */
export class ManifestShape {
  readonly partitioning: Partitioning;
  readonly avroSchema: string;
  /** Starts the name of each manifest whose entries have this form, so they can be merged as they are. */
  readonly namePrefix: string;

  constructor(
    table: string,
    readonly schema: TableSchema,
    readonly spec: PartitionSpec,
  ) {
    this.partitioning = new Partitioning(table, schema, spec.fields);
    this.avroSchema = manifestSchema(this.partitioning.fields);
    const digest = createHash('sha256').update(`${spec['spec-id']}${this.avroSchema}`).digest('hex');
    this.namePrefix = `headrace-${digest.slice(0, 12)}-`;
  }
}

class ValueRange {
  #least: Stored = null;
  #greatest: Stored = null;
  #hasNull = false;
  #hasNaN = false;

  constructor(
    readonly name: string,
    readonly type: string,
  ) {}

  include(value: Stored): void {
    if (value === null) this.#hasNull = true;
    else if (Number.isNaN(value)) this.#hasNaN = true;
    else {
      if (this.#least === null || isBefore(this.type, value, this.#least)) this.#least = value;
      if (this.#greatest === null || isBefore(this.type, this.#greatest, value)) this.#greatest = value;
    }
  }

  get summary(): PartitionSummary {
    const bound = (value: Stored): Buffer | null => (value === null ? null : boundBytes(this.type, value));
    return {
      contains_null: this.#hasNull,
      contains_nan: this.#hasNaN,
      lower_bound: bound(this.#least),
      upper_bound: bound(this.#greatest),
    };
  }
}

/** Lacks what only the commit can tell. */
export type NewManifest = Omit<Manifest, 'sequence_number' | 'added_snapshot_id'>;

export class ManifestWriter {
  readonly #shape: ManifestShape;
  readonly #file: ReturnType<typeof avroFile>;
  readonly #ranges: ValueRange[];
  readonly #added = { files: 0, rows: 0 };
  readonly #existing = { files: 0, rows: 0 };
  #leastSequence = Infinity;

  constructor(shape: ManifestShape) {
    const { schema, spec, partitioning } = shape;
    this.#shape = shape;
    this.#ranges = partitioning.fields.map(
      ({ field, resultType }) => new ValueRange(avroNameOf(field), resultType),
    );
    this.#file = avroFile(shape.avroSchema, {
      schema: stringifyJson(schema),
      'schema-id': String(schema['schema-id']),
      'partition-spec': stringifyJson(spec.fields),
      'partition-spec-id': String(spec['spec-id']),
      'format-version': '2',
      content: 'data',
    });
  }

  add(entry: Entry): void {
    this.#file.append(entry);
    const counts = entry.status === STATUS.added ? this.#added : this.#existing;
    counts.files++;
    counts.rows += entry.data_file.record_count;
    this.#leastSequence = Math.min(this.#leastSequence, entry.sequence_number ?? Infinity);
    for (const range of this.#ranges) range.include(entry.data_file.partition[range.name] ?? null);
  }

  async write(files: Files, folder: string): Promise<NewManifest> {
    const location = `${folder}/${this.#shape.namePrefix}${randomUUID()}.avro`;
    const bytes = Buffer.concat(this.#file.finish());
    await files.write(location, bytes);
    return {
      manifest_path: location,
      manifest_length: bytes.length,
      partition_spec_id: this.#shape.spec['spec-id'],
      content: 0,
      min_sequence_number: this.#leastSequence,
      added_files_count: this.#added.files,
      added_rows_count: this.#added.rows,
      existing_files_count: this.#existing.files,
      existing_rows_count: this.#existing.rows,
      deleted_files_count: 0,
      deleted_rows_count: 0,
      partitions: this.#ranges.map((range) => range.summary),
    };
  }
}

/** The files that a manifest keeps in the table, with what they inherit from it filled in. */
export async function* liveEntries(files: Files, manifest: Manifest): AsyncIterable<Entry[]> {
  const location = manifest.manifest_path;
  for await (const block of readAvroFile<Entry>(location, await files.read(location))) {
    yield block
      .filter(({ status }) => status !== STATUS.deleted)
      .map((entry) => ({
        ...entry,
        snapshot_id: entry.snapshot_id ?? manifest.added_snapshot_id,
        sequence_number: entry.sequence_number ?? manifest.sequence_number,
        file_sequence_number: entry.file_sequence_number ?? manifest.sequence_number,
      }));
  }
}
