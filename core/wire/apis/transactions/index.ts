import type { Api } from '../../api.js';

export const TRANSACTION_APIS: readonly Api[] = [];
