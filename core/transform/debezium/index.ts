import type { TransformDefinition } from '../../sdk/index.js';
import { extractChangedRecordState } from './changed-state.js';
import { headerToValue } from './header-to-value.js';
import { byLogicalTableRouter } from './logical-router.js';
import { eventRouter } from './outbox/index.js';
import { partitionRouting } from './partition-routing.js';
import { schemaChangeEventFilter } from './schema-change-filter.js';
import { timezoneConverter } from './timezone/index.js';
import { extractNewRecordState, unwrapFromEnvelope } from './unwrap/index.js';

export const DEBEZIUM_TRANSFORMS: readonly TransformDefinition[] = [
  extractNewRecordState,
  unwrapFromEnvelope,
  byLogicalTableRouter,
  eventRouter,
  extractChangedRecordState,
  headerToValue,
  partitionRouting,
  schemaChangeEventFilter,
  timezoneConverter,
];
