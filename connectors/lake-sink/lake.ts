import type { Store } from '../storage/store.js';
import type { Format } from './format.js';
import type { Layout } from './layout.js';

/** What files hold, what they are called, and where they are kept. None of the three knows the others. */
export interface Lake {
  readonly format: Format;
  readonly layout: Layout;
  readonly store: Store;
}
