import type { PredicateDefinition, TransformDefinition } from '../sdk/index.js';
import { DEBEZIUM_TRANSFORMS } from './debezium/index.js';

export const TRANSFORMS: readonly TransformDefinition[] = [...DEBEZIUM_TRANSFORMS];

export const PREDICATES: readonly PredicateDefinition[] = [];
