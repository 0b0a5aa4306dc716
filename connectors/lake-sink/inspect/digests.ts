import type { Store } from '../../storage/store.js';
import type { ManifestChain } from '../commit/manifest-chain.js';
import type { CommittedFile } from '../commit/manifest.js';
import { type Digest, EMPTY_DIGEST, extended } from '../files/encoded-file.js';

const READ_BYTES = 2 * 2 ** 20;

/** Undefined if the file is absent. */
export async function digestOf(store: Store, path: string): Promise<Digest | undefined> {
  const size = await store.size(path);
  if (size === undefined) return undefined;
  let digest = EMPTY_DIGEST;
  for (let start = 0; start < size; start += READ_BYTES) {
    const piece = await store.readBytes(path, { start, end: Math.min(start + READ_BYTES, size) });
    if (!piece) return undefined;
    digest = extended(digest, piece);
  }
  return digest;
}

/**
 * A file that is written again has the same rows, but seldom the same bytes. Its digest is kept beside the manifests,
 * since adding a manifest would fence the task that is running.
 */
function restoredPath(chain: ManifestChain, file: CommittedFile): string {
  return `${chain.folder}/restored/${file.staged.replace(/\.tmp$/, '')}.json`;
}

function noteOf({ bytes, crc32c }: Digest): string {
  return `${JSON.stringify({ bytes, crc32c })}\n`;
}

export function noteRestored(
  store: Store,
  chain: ManifestChain,
  file: CommittedFile,
  digest: Digest,
): Promise<void> {
  return store.put(restoredPath(chain, file), Buffer.from(noteOf(digest)));
}

export async function isAsWritten(
  store: Store,
  chain: ManifestChain,
  file: CommittedFile,
  found: Digest,
): Promise<boolean> {
  if (found.bytes === file.bytes && found.crc32c === (file.crc32c ?? found.crc32c)) return true;
  return (await store.read(restoredPath(chain, file))) === noteOf(found);
}
