import { BadRecordError, type CommitRecords, FatalError, type SinkRecord } from '../../../core/sdk/index.js';
import type { Store } from '../../storage/store.js';
import type { CommittedFile } from '../commit/manifest.js';
import { offsetsOf } from '../files/offset-runs.js';
import { IGNORED, type Router } from '../router.js';
import type { LakeCommit } from './commits.js';
import { RestoredFile } from './restored-file.js';

/** Each group costs two readings of the commit's records, and an encoder for each of its files. */
const FILES_AT_ONCE = 64;

/** Writes files of a commit again, from the records at the offsets that its manifest gives for each. */
export async function restoreFiles(
  store: Store,
  newRouter: () => Router,
  { chain, entries }: LakeCommit,
  paths: readonly string[],
  records: CommitRecords,
): Promise<void> {
  const named = new Set(paths);
  const wanted = [...entries].filter(([path]) => named.has(path));
  for (let start = 0; start < wanted.length; start += FILES_AT_ONCE) {
    const memory = { bytes: 0 };
    const group = wanted.slice(start, start + FILES_AT_ONCE).map(([path, entry]) => ({
      entry,
      file: new RestoredFile({ store, chain, path, entry, contents: newRouter().contents, memory }),
    }));
    try {
      for (const step of ['study', 'write'] as const) {
        const router = newRouter();
        const pickers = group.map(({ entry, file }) => ({ file, isOwn: picker(entry) }));
        for await (const batch of records()) {
          const rows = router.rowsOf(batch, IGNORED);
          for (const { file, isOwn } of pickers) await file[step](rows.filter(isOwn));
        }
      }
      for (const { file } of group) await file.publish();
    } catch (error) {
      for (const { file } of group) await file.discard();
      if (!(error instanceof BadRecordError)) throw error;
      throw new FatalError(`The files cannot be written again under the present config: ${error.message}`);
    }
  }
}

/** Tells, of records in rising order, those that are in the file. */
function picker(file: CommittedFile): (record: SinkRecord) => boolean {
  const offsets = offsetsOf(file);
  let next = offsets.next().value;
  return ({ stored }) => {
    while (next !== undefined && next < stored.offset) next = offsets.next().value;
    return next === stored.offset;
  };
}
