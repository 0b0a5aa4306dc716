import type { TopicPartition } from '../../../core/sdk/index.js';
import type { Lake } from '../lake.js';
import { ManifestChain } from './manifest-chain.js';
import type { Manifest } from './manifest.js';

/** Going back counts as a reset, so that offsets which come round again get other file names. */
function moved(manifest: Manifest, nextOffset: number | null): Manifest {
  const goesBack = manifest.nextOffset !== null && (nextOffset ?? -1) < manifest.nextOffset;
  return { ...manifest, nextOffset, resets: manifest.resets + Number(goesBack) };
}

/** Commits a new place to resume in each series that this connector has. Without a series, the group's offset decides. */
export async function moveOffsets(
  lake: Lake,
  connector: string,
  offsets: ReadonlyMap<TopicPartition, number | null>,
  signal: AbortSignal,
): Promise<void> {
  for (const [origin, offset] of offsets) {
    signal.throwIfAborted();
    const chain = ManifestChain.of(lake, origin);
    const last = (await chain.log.newest())?.manifest;
    if (last?.connector !== connector || last.nextOffset === offset) continue;
    await chain.takeOver((newest = last) => moved(newest, offset));
  }
}
