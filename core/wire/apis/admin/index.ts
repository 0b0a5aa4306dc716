import type { Api } from '../../api.js';

export const ADMIN_APIS: readonly Api[] = [];
