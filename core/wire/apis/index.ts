import type { Api } from '../api.js';
import { ADMIN_APIS } from './admin/index.js';
import { apiVersions } from './api-versions.js';
import { GROUP_APIS } from './groups/index.js';
import { saslAuthenticate } from './login/sasl-authenticate.js';
import { saslHandshake } from './login/sasl-handshake.js';
import { metadata } from './metadata.js';
import { alterClientQuotas } from './quotas/alter-client-quotas.js';
import { describeClientQuotas } from './quotas/describe-client-quotas.js';
import { fetch } from './records/fetch.js';
import { listOffsets } from './records/list-offsets.js';
import { offsetForLeaderEpoch } from './records/offset-for-leader-epoch.js';
import { produce } from './records/produce.js';
import { TRANSACTION_APIS } from './transactions/index.js';

/** All that is served, and so all that is advertised. */
export const APIS: readonly Api[] = [
  apiVersions,
  metadata,
  produce,
  fetch,
  listOffsets,
  offsetForLeaderEpoch,
  saslHandshake,
  saslAuthenticate,
  describeClientQuotas,
  alterClientQuotas,
  ...GROUP_APIS,
  ...ADMIN_APIS,
  ...TRANSACTION_APIS,
];
