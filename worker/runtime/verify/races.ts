import type { SerializedRecord } from '../../../core/cluster/client.js';
import type { StoredRecord } from '../../../core/sdk/index.js';
import { idOf } from './facts.js';
import type { Comparison } from './keyed-pass.js';
import type { Lane } from './scope.js';

/** Past this many lost races in a row, the key is left to the next pass. */
const MAX_ROUNDS = 10;

/** A record for the topic, and the id of the key that it writes. */
export interface Addition {
  readonly id: string;
  readonly lane: Lane;
  readonly stored: StoredRecord;
}

/** A lane's records for these ids, from its place to its end. */
export async function* recordsOf(
  { scope, keying }: Comparison,
  ids: { has(id: string): boolean },
  lane: Lane,
  places: readonly number[],
): AsyncGenerator<Addition> {
  for await (const { records } of scope.converted(lane.origin, places[lane.id] ?? lane.start, lane.end)) {
    const effects = await keying.effects(records);
    for (const [at, { stored }] of records.entries()) {
      const effect = effects[at];
      const id = effect && 'key' in effect ? idOf(effect.target, effect.key) : undefined;
      if (id !== undefined && ids.has(id)) yield { id, lane, stored };
    }
  }
}

/**
 * Adds records for keys that had none at `places`, and says how many it added. A log has no conditional write, so a newer
 * change may land just before one of them. That change is then added once more, to have the last word.
 */
export async function appendBehind(
  comparison: Comparison,
  additions: readonly Addition[],
  places: readonly number[],
): Promise<number> {
  const { scope } = comparison;
  let count = 0;
  for (let [due, from, round] = [additions, places, 0]; due.length > 0 && round < MAX_ROUNDS; round++) {
    await scope.desk.append(due.map(recordFor));
    count += due.length;
    const keys = new Map<string, { lane: number; ours: Addition[]; met: Addition[] }>();
    for (const each of due) {
      const key = keys.get(each.id) ?? { lane: each.lane.id, ours: [], met: [] };
      key.ours.push(each);
      keys.set(each.id, key);
    }
    const lanes = await scope.settledLanes();
    for (const lane of lanes) {
      for await (const each of recordsOf(comparison, keys, lane, from)) {
        const key = keys.get(each.id);
        if (key?.lane === lane.id) key.met.push(each);
      }
    }
    due = [...keys.values()].flatMap(({ ours, met }) => overtaken(ours, met));
    from = lanes.map(({ end }) => end);
  }
  return count;
}

/** The other records of one key, if one of ours is its last. */
function overtaken(ours: readonly Addition[], met: readonly Addition[]): Addition[] {
  const unmet = [...ours];
  const others: Addition[] = [];
  for (const each of met.toReversed()) {
    const own = unmet.at(-1);
    if (own && hasSameValue(own.stored, each.stored)) unmet.pop();
    else if (unmet.length === ours.length) return [];
    else others.unshift(each);
  }
  return others;
}

function hasSameValue({ value: one }: StoredRecord, { value: other }: StoredRecord): boolean {
  return one && other ? one.equals(other) : one === other;
}

function recordFor({
  lane: { origin },
  stored: { timestamp, key, value, headers },
}: Addition): SerializedRecord {
  return { topic: origin.topic, partition: origin.partition, timestamp, key, value, headers };
}
