import { randomUUID } from 'node:crypto';
import type { Requirement, Table, Update } from '../catalog/catalog.js';
import { readManifestList, writeManifestList } from '../table/manifest-list.js';
import type { ManifestShape, NewManifest } from '../table/manifest.js';
import { headOf, type Properties, refOf, type Snapshot } from '../table/metadata.js';
import { type TableProperties, tableProperties } from '../table/properties.js';
import { FatalError } from '../../../core/sdk/index.js';
import { filesOfExpired, snapshotsToExpire } from './expire.js';
import { mergeManifests } from './merge.js';

export interface Addition {
  readonly snapshotId: number;
  readonly branch: string;
  readonly manifests: readonly NewManifest[];
  /** That of the newest manifest, if there is one. */
  readonly shape: ManifestShape | undefined;
  readonly bytes: number;
  readonly summary: Properties;
  readonly writeProperties: Properties;
}

/** A snapshot whose files are written, and which is not yet part of the table. */
export interface Proposal {
  readonly requirements: Requirement[];
  readonly updates: Update[];
  /** The files that are of no use if it is refused, and those that are of none once it is accepted. */
  readonly ownFiles: readonly string[];
  readonly expiredFiles: readonly string[];
}

export function metadataFolder({ metadata }: Table, properties: TableProperties): string {
  return (properties.metadataPath ?? `${metadata.location.replace(/\/+$/, '')}/metadata`).replace(/\/+$/, '');
}

export async function proposeSnapshot(base: Table, addition: Addition): Promise<Proposal> {
  const { metadata, files } = base;
  const { snapshotId, branch, shape } = addition;
  const properties = tableProperties({ ...metadata.properties, ...addition.writeProperties });
  const folder = metadataFolder(base, properties);
  const ref = refOf(metadata, branch);
  if (ref?.type === 'tag')
    throw new FatalError(`"${branch}" is a tag of table "${base.name}". Set commit-branch to a branch.`);
  // A new branch starts from main.
  const parent = headOf(metadata, ref ? branch : 'main');
  const sequence = metadata['last-sequence-number'] + 1;
  const snapshot: Snapshot = {
    'snapshot-id': snapshotId,
    ...(parent && { 'parent-snapshot-id': parent['snapshot-id'] }),
    'sequence-number': sequence,
    'timestamp-ms': Math.max(Date.now(), metadata['last-updated-ms']),
    'manifest-list': `${folder}/snap-${snapshotId}-${randomUUID()}.avro`,
    'schema-id': metadata['current-schema-id'],
    summary: { operation: 'append', ...countsOf(addition, parent), ...addition.summary },
  };

  const inherited = parent ? await readManifestList(files, parent) : [];
  const merge = shape && (await mergeManifests(inherited, shape, { files, folder, properties }));
  const added = [...addition.manifests, ...(merge ? [merge.output] : [])].map((manifest) => ({
    ...manifest,
    added_snapshot_id: snapshotId,
    sequence_number: sequence,
    min_sequence_number: Math.min(manifest.min_sequence_number, sequence),
  }));
  await writeManifestList(files, snapshot, [
    ...added,
    ...inherited.filter((each) => !merge?.inputs.includes(each)),
  ]);

  const expired = snapshotsToExpire(metadata, properties.maxSnapshots);
  return {
    requirements: [
      { type: 'assert-ref-snapshot-id', ref: branch, 'snapshot-id': ref?.['snapshot-id'] ?? null },
    ],
    updates: [
      { action: 'add-snapshot', snapshot },
      { ...ref, action: 'set-snapshot-ref', 'ref-name': branch, type: 'branch', 'snapshot-id': snapshotId },
      // Older servers take one id in each update.
      ...expired.map((each): Update => ({
        action: 'remove-snapshots',
        'snapshot-ids': [each['snapshot-id']],
      })),
    ],
    ownFiles: [snapshot['manifest-list'], ...(merge ? [merge.output.manifest_path] : [])],
    expiredFiles: await filesOfExpired(base, branch, expired),
  };
}

/** Engines plan with the totals, so one that the parent lacks is left out and not guessed. */
function countsOf({ manifests, bytes }: Addition, parent: Snapshot | undefined): Properties {
  const added = {
    'data-files': manifests.reduce((sum, manifest) => sum + manifest.added_files_count, 0),
    records: manifests.reduce((sum, manifest) => sum + manifest.added_rows_count, 0),
    'files-size': bytes,
    'delete-files': 0,
    'position-deletes': 0,
    'equality-deletes': 0,
  };
  const counts: Properties = {};
  for (const [name, count] of Object.entries(added)) {
    if (count > 0) counts[`added-${name}`] = String(count);
    const before = parent ? parent.summary?.[`total-${name}`] : '0';
    if (before !== undefined && /^\d+$/.test(before))
      counts[`total-${name}`] = String(BigInt(before) + BigInt(count));
  }
  return counts;
}
