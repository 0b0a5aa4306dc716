import { defineApi } from '../../api.js';
import { array, int16, int32, string } from '../../codec/index.js';
import { outcomeOf } from './outcome.js';

export const deleteGroups = defineApi({
  key: 42,
  name: 'DeleteGroups',
  versions: [0, 2],
  flexibleFrom: 2,
  request: { groupsNames: array(string) },
  response: { throttleTimeMs: int32.default(0), results: array({ groupId: string, errorCode: int16 }) },
  async handle({ groupsNames }, context) {
    const results = [...new Set(groupsNames)].map(async (groupId) => ({
      groupId,
      errorCode: await outcomeOf(context, () => context.broker.groups.delete(groupId)),
    }));
    return { results: await Promise.all(results) };
  },
});
