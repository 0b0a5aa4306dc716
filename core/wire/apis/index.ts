import type { Api } from '../api.js';
import { ADMIN_APIS } from './admin/index.js';
import { apiVersions } from './api-versions.js';
import { GROUP_APIS } from './groups/index.js';
import { metadata } from './metadata.js';
import { TRANSACTION_APIS } from './transactions/index.js';

/** All that is served, and so all that is advertised. */
export const APIS: readonly Api[] = [
  apiVersions,
  metadata,
  ...GROUP_APIS,
  ...ADMIN_APIS,
  ...TRANSACTION_APIS,
];
