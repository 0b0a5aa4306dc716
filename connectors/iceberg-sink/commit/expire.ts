import type { Table } from '../catalog/catalog.js';
import { MissingFile } from '../catalog/files.js';
import { readManifestList } from '../table/manifest-list.js';
import { historyOf, type Snapshot, type TableMetadata } from '../table/metadata.js';

const MOST_AT_ONCE = 20;

/**
 * The snapshots to drop so that, with one more, there are `most`. Always the oldest: a hole in a branch's history
 * would make what precedes it look rolled back, and Iceberg's own clean-up removes the files of such snapshots.
 */
export function snapshotsToExpire(metadata: TableMetadata, most: number): Snapshot[] {
  const { snapshots = [], refs = {} } = metadata;
  const excess = Math.min(snapshots.length + 1 - most, MOST_AT_ONCE);
  if (excess <= 0) return [];
  const named = new Set([
    metadata['current-snapshot-id'],
    ...Object.values(refs).map((ref) => ref['snapshot-id']),
  ]);
  return snapshots
    .filter((snapshot) => !named.has(snapshot['snapshot-id']))
    .sort((a, b) => (a['sequence-number'] ?? 0) - (b['sequence-number'] ?? 0))
    .slice(0, excess);
}

/** The manifest lists and manifests that only these snapshots of `base` needed. Never a data file. */
export async function filesOfExpired(
  base: Table,
  branch: string,
  expired: readonly Snapshot[],
): Promise<string[]> {
  const lists = expired.map((snapshot) => snapshot['manifest-list']);
  const history = historyOf(base.metadata, branch);
  const oldestKept = history[expired.length];
  // Only in one unbroken line is a manifest that a snapshot lacks absent from all the later ones too.
  const isLine =
    history.length === base.metadata.snapshots?.length && expired.every((each, at) => each === history[at]);
  if (expired.length === 0 || !isLine || !oldestKept) return lists;
  try {
    const unused = new Set<string>();
    for (const snapshot of expired)
      for (const manifest of await readManifestList(base.files, snapshot)) unused.add(manifest.manifest_path);
    for (const manifest of await readManifestList(base.files, oldestKept))
      unused.delete(manifest.manifest_path);
    return [...unused, ...lists];
  } catch (error) {
    if (error instanceof MissingFile) return lists;
    throw error;
  }
}
