import type { Files } from '../catalog/files.js';
import type { Manifest } from '../table/manifest-list.js';
import {
  liveEntries,
  type ManifestShape,
  ManifestWriter,
  type NewManifest,
  STATUS,
} from '../table/manifest.js';
import type { TableProperties } from '../table/properties.js';

/** These bound the work and the memory of one merge, whatever size the table asks for. */
const MAX_SMALL_BYTES = 512 * 1024;
const MAX_INPUT_BYTES = 4 * 2 ** 20;

export interface Merge {
  readonly inputs: readonly Manifest[];
  readonly output: NewManifest;
}

/**
 * Every commit adds a manifest, and every query opens them all, so small ones are merged.
 * Other writers' manifests are left alone: they may hold members that would be lost here.
 */
export async function mergeManifests(
  manifests: readonly Manifest[],
  shape: ManifestShape,
  place: { readonly files: Files; readonly folder: string; readonly properties: TableProperties },
): Promise<Merge | undefined> {
  const { files, folder, properties } = place;
  const limit = Math.min(MAX_SMALL_BYTES, properties.manifestBytes / 2);
  const small = manifests.filter(
    ({ manifest_path: path, manifest_length: length }) =>
      length < limit && path.includes(`/${shape.namePrefix}`),
  );
  if (small.length < Math.max(2, properties.manifestsToMerge - 1)) return undefined;

  let bytes = 0;
  const inputs = small.reverse().filter((manifest) => (bytes += manifest.manifest_length) <= MAX_INPUT_BYTES);
  const writer = new ManifestWriter(shape);
  for (const manifest of inputs) {
    for await (const entries of liveEntries(files, manifest))
      for (const entry of entries) writer.add({ ...entry, status: STATUS.existing });
  }
  return { inputs, output: await writer.write(files, folder) };
}
