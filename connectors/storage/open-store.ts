import type { StoreLocation } from './location.js';
import type { Store } from './store.js';

/** Loads only the driver that is needed, and contacts nothing yet. The caller closes the store. */
export async function openStore(location: StoreLocation): Promise<Store> {
  switch (location.kind) {
    case 'local':
      return new (await import('./local-store.js')).LocalStore(location.folder);
    case 's3':
      return new (await import('./s3/s3-store.js')).S3Store(location);
    case 'hdfs':
      return new (await import('./hdfs/hdfs-store.js')).HdfsStore(location);
  }
}
