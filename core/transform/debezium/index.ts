import type { TransformDefinition } from '../../sdk/index.js';

export const DEBEZIUM_TRANSFORMS: readonly TransformDefinition[] = [];
