import type { Store } from '../../../storage/store.js';
import { UnreadableFile, type ByteSource } from '../../format.js';

/** Undefined if the file is absent. */
export async function storedFile(store: Store, path: string): Promise<ByteSource | undefined> {
  const size = await store.size(path);
  if (size === undefined) return undefined;
  return {
    size,
    async read(start, length) {
      const bytes = await store.readBytes(path, { start, end: start + length });
      if (bytes?.length !== length)
        throw new UnreadableFile('was removed or cut short while it was being read');
      return bytes;
    },
  };
}
