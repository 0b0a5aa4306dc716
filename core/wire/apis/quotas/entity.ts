import { array, string } from '../../codec/index.js';

/** The one type of entity that can have a quota. */
export const CLIENT_ID = 'client-id';

/** A null name is the default entity. */
export const entity = array({ entityType: string, entityName: string.nullable() });
