import { randomBytes } from 'node:crypto';
import { sleep, TransientError } from '../../../core/sdk/index.js';
import type { Catalog, Table } from '../catalog/catalog.js';
import {
  type DataFile,
  type ManifestShape,
  ManifestWriter,
  type NewManifest,
  STATUS,
} from '../table/manifest.js';
import type { Properties } from '../table/metadata.js';
import { tableProperties } from '../table/properties.js';
import { type Advance, summaryOf, TableOffsets } from './offsets.js';
import { type Addition, metadataFolder, type Proposal, proposeSnapshot } from './snapshot.js';

const MAX_ATTEMPTS = 30;

export interface Append {
  readonly connector: string;
  readonly branch: string;
  readonly writeProperties: Properties;
  readonly dataFiles: ReadonlyMap<ManifestShape, readonly DataFile[]>;
  /** Each with where the table stood when the first of these rows was taken. */
  readonly steps: readonly { readonly advance: Advance; readonly expected: number | undefined }[];
}

/** Rivals that collided must not come back in step. */
export function backOff(attempt: number, signal: AbortSignal): Promise<void> {
  return sleep(Math.random() * Math.min(25 * 2 ** attempt, 1000), signal);
}

export async function reload(catalog: Catalog, table: Table): Promise<Table> {
  const now = await catalog.load(table.name);
  if (now?.metadata['table-uuid'] === table.metadata['table-uuid']) return now;
  throw new TransientError(`Table "${table.name}" was dropped or replaced. Resuming from the last commit.`);
}

/**
 * Adds the files and moves the offsets in one snapshot, if the table's offsets are still the expected ones. That is
 * what makes it happen once: a task that lost its partition, or that repeats a commit, expects the wrong ones.
 */
export async function append(
  catalog: Catalog,
  table: Table,
  request: Append,
  signal: AbortSignal,
): Promise<Table> {
  const { connector, branch, steps } = request;
  let base = await reload(catalog, table);
  const addition = await writeManifests(base, request);
  let refused: Proposal | undefined;

  for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
    const offsets = new TableOffsets(base.metadata, connector, branch);
    const overtaken = steps.find(({ advance, expected }) => offsets.next(advance) !== expected)?.advance;
    if (overtaken) {
      // Once a commit has been sent, it may be this very one that moved the offsets, so its files must stay.
      if (!refused) await base.files.discard(locationsOf(request, addition.manifests));
      throw new TransientError(
        `Another task has written partition ${overtaken.partition} of "${overtaken.topic}" to table "${base.name}". Resuming from its commit.`,
      );
    }
    if (refused && steps.length > 0) await base.files.discard(refused.ownFiles);

    offsets.advance(steps.map(({ advance }) => advance));
    const proposal = await proposeSnapshot(base, addition);
    signal.throwIfAborted();
    const updates = [...proposal.updates, { action: 'set-properties', updates: offsets.property } as const];
    const outcome = await catalog.commit(base, proposal.requirements, updates).catch(keepTransient);
    if (outcome !== true) await backOff(attempt, signal);

    const now = outcome === true ? base : await reload(catalog, base);
    if (
      outcome === true ||
      now.metadata.snapshots?.some((each) => each['snapshot-id'] === addition.snapshotId)
    ) {
      await now.files.discard(proposal.expiredFiles);
      return now;
    }
    // With no answer the commit may yet land. The task that starts afresh will see that, or be refused by it.
    if (outcome instanceof TransientError) throw outcome;
    [base, refused] = [now, proposal];
  }
  throw new TransientError(
    `Other writers came first in ${MAX_ATTEMPTS} attempts to commit to table "${base.name}".`,
  );
}

function keepTransient(error: unknown): TransientError {
  if (error instanceof TransientError) return error;
  throw error;
}

async function writeManifests(table: Table, request: Append): Promise<Addition> {
  const { connector, branch, writeProperties, dataFiles, steps } = request;
  // Within 2^53, so that tools which read JSON numbers as doubles get it right.
  const snapshotId = Number(randomBytes(8).readBigUInt64LE() >> 12n) + 1;
  const folder = metadataFolder(table, tableProperties({ ...table.metadata.properties, ...writeProperties }));
  const inherited = {
    status: STATUS.added,
    snapshot_id: snapshotId,
    sequence_number: null,
    file_sequence_number: null,
  };
  const manifests: NewManifest[] = [];
  let bytes = 0;
  for (const [shape, files] of dataFiles) {
    const writer = new ManifestWriter(shape);
    for (const file of files) {
      writer.add({ ...inherited, data_file: file });
      bytes += file.file_size_in_bytes;
    }
    manifests.push(await writer.write(table.files, folder));
  }
  const summary = summaryOf(
    connector,
    steps.map(({ advance }) => advance),
  );
  return {
    snapshotId,
    branch,
    manifests,
    shape: [...dataFiles.keys()].at(-1),
    bytes,
    summary,
    writeProperties,
  };
}

function locationsOf({ dataFiles }: Append, manifests: readonly NewManifest[]): string[] {
  return [
    ...[...dataFiles.values()].flat().map((file) => file.file_path),
    ...manifests.map((each) => each.manifest_path),
  ];
}
