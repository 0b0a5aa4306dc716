import { FatalError } from '../../../core/sdk/index.js';
import type { Files } from '../catalog/files.js';
import { avroFile, readAvroFile } from './avro-file.js';
import { MANIFEST_LIST_SCHEMA } from './avro-schemas.js';
import type { Long, Snapshot } from './metadata.js';

export type PartitionSummary = {
  contains_null: boolean;
  contains_nan: boolean;
  lower_bound: Buffer | null;
  upper_bound: Buffer | null;
};

type Kind = 'added' | 'existing' | 'deleted';

/** A manifest, as a snapshot lists it. */
export type Manifest = Record<`${Kind}_${'files' | 'rows'}_count`, number> & {
  manifest_path: string;
  manifest_length: number;
  partition_spec_id: number;
  content: number;
  sequence_number: number;
  min_sequence_number: number;
  added_snapshot_id: Long;
  partitions: PartitionSummary[] | null;
};

/** A list from before the table became version 2 lacks some members, and older writers had other names for some. */
type Listed = Partial<Manifest & Record<`${Kind}_data_files_count`, number>> &
  Pick<Manifest, 'manifest_path' | 'manifest_length' | 'partition_spec_id' | 'added_snapshot_id'>;

function complete(listed: Listed): Manifest {
  const known = (count: number | undefined): number => {
    if (typeof count === 'number') return count;
    throw new FatalError(
      `"${listed.manifest_path}" is listed without its counts. Rewrite the table's manifests.`,
    );
  };
  const files = (kind: Kind): number =>
    known(listed[`${kind}_files_count`] ?? listed[`${kind}_data_files_count`]);
  return {
    content: 0,
    sequence_number: 0,
    min_sequence_number: 0,
    partitions: null,
    ...listed,
    added_files_count: files('added'),
    existing_files_count: files('existing'),
    deleted_files_count: files('deleted'),
    added_rows_count: known(listed.added_rows_count),
    existing_rows_count: known(listed.existing_rows_count),
    deleted_rows_count: known(listed.deleted_rows_count),
  };
}

export async function readManifestList(files: Files, snapshot: Snapshot): Promise<Manifest[]> {
  const location = snapshot['manifest-list'];
  const manifests: Manifest[] = [];
  for await (const block of readAvroFile<Listed>(location, await files.read(location)))
    for (const listed of block) manifests.push(complete(listed));
  return manifests;
}

export function writeManifestList(
  files: Files,
  snapshot: Snapshot,
  manifests: readonly Manifest[],
): Promise<void> {
  const file = avroFile(MANIFEST_LIST_SCHEMA, {
    'snapshot-id': String(snapshot['snapshot-id']),
    'parent-snapshot-id': String(snapshot['parent-snapshot-id'] ?? null),
    'sequence-number': String(snapshot['sequence-number']),
    'format-version': '2',
  });
  for (const manifest of manifests) file.append(manifest);
  return files.write(snapshot['manifest-list'], Buffer.concat(file.finish()));
}
