import type { Api } from '../../api.js';

export const GROUP_APIS: readonly Api[] = [];
