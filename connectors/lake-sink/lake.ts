import { storeLocation } from '../storage/config.js';
import { openStore } from '../storage/open-store.js';
import type { Store } from '../storage/store.js';
import type { Settings } from './config.js';
import type { Family } from './family.js';
import { Layout } from './layout/layout.js';

/** What files are called, and where they are kept. Neither knows the other, nor what the files hold. */
export interface Lake {
  readonly layout: Layout;
  readonly store: Store;
}

/** Contacts nothing yet. The caller closes the store. */
export async function openLake(settings: Settings, family: Family): Promise<Lake> {
  return { layout: new Layout(settings, family), store: await openStore(storeLocation(settings)) };
}

export async function withLake<T>(
  settings: Settings,
  family: Family,
  use: (lake: Lake) => Promise<T> | T,
): Promise<T> {
  const lake = await openLake(settings, family);
  try {
    return await use(lake);
  } finally {
    await lake.store.close();
  }
}
