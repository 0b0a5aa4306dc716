import { defineApi } from '../../api.js';
import { array, int16, int32, string } from '../../codec/index.js';

const GROUP_TYPE = 'classic';

export const listGroups = defineApi({
  key: 16,
  name: 'ListGroups',
  versions: [0, 5],
  flexibleFrom: 3,
  request: { statesFilter: array(string).since(4), typesFilter: array(string).since(5) },
  response: {
    throttleTimeMs: int32.since(1).default(0),
    errorCode: int16.default(0),
    groups: array({
      id: string,
      protocolType: string,
      state: string.since(4),
      type: string.since(5).default(GROUP_TYPE),
    }),
  },
  handle({ statesFilter, typesFilter }, { broker }) {
    const hasState = filterOf(statesFilter);
    const groups = filterOf(typesFilter)(GROUP_TYPE) ? broker.groups.list() : [];
    return { groups: groups.filter(({ state }) => hasState(state)) };
  },
});

/** In any letter case. An empty filter lets everything through. */
function filterOf(names: readonly string[]): (name: string) => boolean {
  const wanted = new Set(names.map((name) => name.trim().toLowerCase()));
  return (name) => wanted.size === 0 || wanted.has(name.toLowerCase());
}
