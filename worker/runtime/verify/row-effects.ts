import {
  type Effect,
  FatalError,
  hasEnvelopeShape,
  isStruct,
  type KeyedDestination,
  type SinkRecord,
  stringifyJson,
} from '../../../core/sdk/index.js';

/** What gives a record its key and cells. */
export type Keying = Pick<KeyedDestination, 'effects'>;

const PLACEHOLDER = '__debezium_unavailable_value';

/** For comparing a topic with its table where the destination has no keys that a row could be found by. */
export const BY_RECORD_KEY: Keying = { effects: async (records) => records.map(effectOf) };

function effectOf({ origin, key, value }: SinkRecord): Effect {
  const target = origin.topic;
  const event = hasEnvelopeShape(value) ? value : undefined;
  if (event?.op === 't') return { kind: 'truncate', target };
  if (key === null) {
    throw new FatalError(
      `Records of topic ${target} have no key, and neither has the destination, so they cannot be matched with the source's rows. Give them one at the source, or verify without --source.`,
    );
  }
  const row = (event ? event.after : value) ?? null;
  if (row === null) return { kind: 'delete', target, key: stringifyJson(key) };
  const cells = new Map<string, string>();
  const keeps: string[] = [];
  for (const [name, item] of isStruct(row) ? Object.entries(row) : [['value', row] as const]) {
    const text = stringifyJson(item);
    if (text.includes(PLACEHOLDER)) keeps.push(name);
    else cells.set(name, text);
  }
  return {
    kind: 'write',
    target,
    key: stringifyJson(key),
    cells,
    keeps: keeps.length > 0 ? keeps : undefined,
  };
}
