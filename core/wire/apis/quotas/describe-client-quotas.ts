import { ERROR_CODES } from '../../../broker/errors.js';
import { defineApi } from '../../api.js';
import { array, boolean, float64, int8, int16, int32, string } from '../../codec/index.js';
import { QUOTA_KEYS } from '../../quotas/quotas.js';
import { CLIENT_ID, entity } from './entity.js';

const MATCH = { name: 0, default: 1, any: 2 };

export const describeClientQuotas = defineApi({
  key: 48,
  name: 'DescribeClientQuotas',
  versions: [0, 1],
  flexibleFrom: 1,
  request: {
    components: array({ entityType: string, matchType: int8, match: string.nullable() }),
    strict: boolean,
  },
  response: {
    throttleTimeMs: int32.default(0),
    errorCode: int16.default(0),
    errorMessage: string.nullable(),
    entries: array({ entity, values: array({ key: string, value: float64 }) }).nullable(),
  },
  handle({ components, strict }, { listener }) {
    const wellFormed =
      new Set(components.map(({ entityType }) => entityType)).size === components.length &&
      components.every(
        ({ matchType, match }) =>
          Object.values(MATCH).includes(matchType) && (matchType === MATCH.name) === (match !== null),
      );
    if (!wellFormed) {
      const errorMessage =
        'A filter names each entity type once, with a name to match only for an exact match.';
      return { errorCode: ERROR_CODES.INVALID_REQUEST, errorMessage };
    }
    // A strict filter leaves out the entities of types that it does not name.
    if (strict && components.length === 0) return { entries: [] };
    const matching = listener.quotas
      .all()
      .filter(([owner]) =>
        components.every(
          ({ entityType, matchType, match }) =>
            entityType === CLIENT_ID && (matchType === MATCH.any || match === owner),
        ),
      );
    return {
      entries: matching.map(([entityName, rates]) => ({
        entity: [{ entityType: CLIENT_ID, entityName }],
        values: QUOTA_KEYS.flatMap((key) => (rates[key] === undefined ? [] : [{ key, value: rates[key] }])),
      })),
    };
  },
});
