import { BrokerError } from '../../../broker/errors.js';
import { defineApi } from '../../api.js';
import { array, boolean, type Decoded, float64, int16, int32, string } from '../../codec/index.js';
import { QUOTA_KEYS, type QuotaKey, type QuotaOwner, type Rates } from '../../quotas/quotas.js';
import { refusalOf } from '../../refusal.js';
import { CLIENT_ID, entity } from './entity.js';

const alteration = { entity, ops: array({ key: string, value: float64, remove: boolean }) };

export const alterClientQuotas = defineApi({
  key: 49,
  name: 'AlterClientQuotas',
  versions: [0, 1],
  flexibleFrom: 1,
  request: { entries: array(alteration), validateOnly: boolean },
  response: {
    throttleTimeMs: int32.default(0),
    entries: array({ errorCode: int16.default(0), errorMessage: string.nullable(), entity }),
  },
  async handle({ entries, validateOnly }, context) {
    const results = [];
    for (const entry of entries) {
      if (context.signal.aborted) return null;
      try {
        const [owner, change] = [ownerOf(entry), changeOf(entry)];
        if (!validateOnly) await context.listener.quotas.alter(owner, change);
        results.push({ entity: entry.entity });
      } catch (error) {
        results.push({ entity: entry.entity, ...refusalOf(error, context) });
      }
    }
    return { entries: results };
  },
});

function invalid(message: string): BrokerError {
  return new BrokerError('INVALID_REQUEST', message);
}

function ownerOf({ entity: [first, ...others] }: Decoded<typeof alteration>): QuotaOwner {
  if (first?.entityType !== CLIENT_ID || others.length > 0)
    throw invalid('Quotas are set by client id alone.');
  return first.entityName;
}

function changeOf({ ops }: Decoded<typeof alteration>): Rates {
  const change: Partial<Record<QuotaKey, number>> = {};
  for (const { key, value, remove } of ops) {
    const known = QUOTA_KEYS.find((candidate) => candidate === key);
    if (!known) throw invalid(`"${key}" is not one of ${QUOTA_KEYS.join(', ')}.`);
    if (known in change) throw invalid(`${key} is given twice.`);
    if (!remove && !(Number.isInteger(value) && value > 0))
      throw invalid(`${key} must be a whole number above 0, not ${value}.`);
    change[known] = remove ? undefined : value;
  }
  return change;
}
