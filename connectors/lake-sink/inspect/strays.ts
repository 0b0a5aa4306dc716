import { posix } from 'node:path';
import type { TopicPartition } from '../../../core/sdk/index.js';
import { ManifestChain } from '../commit/manifest-chain.js';
import type { Lake } from '../lake.js';

/** The manifests are read once for each so many files. */
const FILES_AT_ONCE = 100_000;
/** What readers skip, such as `_SUCCESS` and `.crc` files. */
const HIDDEN = /(?:^|\/)[_.][^=/]*(?:\/|$)/;

/** The files in the folders of a partition's topics that are this partition's, and that no manifest names. */
export async function* straysOf(lake: Lake, origin: TopicPartition): AsyncIterable<string> {
  const suspects = new Set<string>();
  for await (const path of filesOf(lake, origin)) {
    suspects.add(path);
    if (suspects.size >= FILES_AT_ONCE) yield* unnamed(lake, origin, suspects);
  }
  if (suspects.size > 0) yield* unnamed(lake, origin, suspects);
}

/** A file that does not say whose it is counts as partition 0's, so that it is reported once. */
async function* filesOf(lake: Lake, origin: TopicPartition): AsyncIterable<string> {
  const { store, layout } = lake;
  const chain = ManifestChain.of(lake, origin);
  const topicFolders = new Map<string, string>();
  let start = Infinity;
  for await (const link of chain.history()) {
    for (const file of link.manifest.files) {
      const topic = file.topic ?? origin.topic;
      topicFolders.set(layout.topicFolderOf(chain.pathOf(file, link), topic), topic);
      start = Math.min(start, file.firstOffset);
    }
  }

  for (const [folder, topic] of topicFolders) {
    for await (const { path } of store.walk(folder)) {
      const inside = path.slice(folder.length + 1);
      if (HIDDEN.test(inside)) continue;
      const named = layout.readName(posix.basename(path), topic);
      // Files from before the first commit are those of the connector that this one took over from.
      if (named && named.firstOffset < start) continue;
      // Another topic may be routed here, and where each has a place of its own, its commits cannot be found.
      if (named && layout.variesByTopic) continue;
      const partition = named?.partition ?? Number(/^partition=(\d+)\//.exec(inside)?.[1] ?? 0);
      if (partition === origin.partition) yield path;
    }
  }
}

/** Empties `suspects`. The files were listed first, so the manifest of each that a live task published is there by now. */
async function* unnamed(lake: Lake, origin: TopicPartition, suspects: Set<string>): AsyncIterable<string> {
  for await (const parent of commitFolders(lake, origin)) {
    for (const chain of await ManifestChain.allIn(lake.store, parent)) {
      for await (const link of chain.history())
        for (const file of link.manifest.files) suspects.delete(chain.pathOf(file, link));
    }
    if (suspects.size === 0) return;
  }
  yield* suspects;
  suspects.clear();
}

/**
 * The partition's own, which as a rule names every file, and then all others: other topics may be routed to its name,
 * and a file that was named under another config may be another partition's.
 */
async function* commitFolders({ store, layout }: Lake, origin: TopicPartition): AsyncIterable<string> {
  const own = layout.commitFolder(origin.topic, origin.partition);
  yield own;
  const all = posix.join(own, '../..');
  for (const topic of await store.list(all)) {
    if (topic.startsWith('+')) continue;
    for (const partition of await store.list(`${all}/${topic}`))
      if (`${all}/${topic}/${partition}` !== own) yield `${all}/${topic}/${partition}`;
  }
}
