import type { SerializedRecord } from '../../../core/cluster/client.js';
import type { StoredRecord } from '../../../core/sdk/index.js';
import type { Outcome } from '../errands/errand.js';
import { ErrandBatch } from './errand-batch.js';
import { idOf, partsOf } from './facts.js';
import { type Comparison, KEYS_A_CALL } from './keyed-pass.js';
import type { Mends } from './mends.js';
import type { Repaired } from './report.js';
import type { Lane } from './scope.js';
import { keyedRows } from './source-rows.js';
import type { SourceTables } from './source-tables.js';
import type { Tally } from './tally.js';

/**
 * Mends what one pass found. A record may come between the last look at a key and its removal, or the row that is added to
 * the topic for it, so another pass over the same keys must follow.
 */
export class Repair {
  /** How far each lane has been read for records that make a mend needless. */
  readonly #followed: number[];

  constructor(
    readonly comparison: Comparison,
    readonly mends: Mends,
    readonly done: Repaired,
    readonly tally: Tally,
  ) {
    this.#followed = mends.lanes.map(({ committed }) => committed);
  }

  async run(removesExtras: boolean): Promise<void> {
    const { tables } = this.comparison;
    await this.#fromTopic();
    if (tables && this.mends.rows.size > 0) await this.#fromTables(tables);
    if (removesExtras) await this.#removeExtras();
  }

  async #fromTopic(): Promise<void> {
    const { scope } = this.comparison;
    for (const lane of this.mends.lanes) {
      const offsets = this.mends.offsets.get(lane.id);
      if (!offsets) continue;
      const errands = this.#errands(lane);
      for (const { from, to } of offsets.ranges())
        for await (const batch of scope.stored(lane.origin, from, to))
          await errands.add(batch.filter(({ offset }) => offsets.has(offset)));
      await errands.send();
    }
  }

  async #fromTables(tables: SourceTables): Promise<void> {
    const { scope, keying } = this.comparison;
    const { rows: wanted, lanes } = this.mends;
    // What the topic has by now is older than the rows that are about to be read.
    const ends = (await scope.lanes()).map(({ end }) => end);
    for await (const rows of keyedRows(scope, tables, keying, lanes)) {
      const found = rows.filter(({ target, key }) => wanted.has(idOf(target, key)));
      if (found.length === 0) continue;
      await this.#follow(ends, wanted);
      const appended: SerializedRecord[] = [];
      const errands = new Map<Lane, StoredRecord[]>();
      for (const { target, key, stored, lane } of found) {
        const mend = wanted.get(idOf(target, key));
        if (mend?.to === 'topic') appended.push(recordFor(lanes[mend.lane ?? lane.id] ?? lane, stored));
        else if (mend) errands.set(lane, [...(errands.get(lane) ?? []), stored]);
      }
      await this.#append(appended);
      for (const [lane, records] of errands) {
        const batch = this.#errands(lane);
        await batch.add(records);
        await batch.send();
      }
    }
  }

  async #removeExtras(): Promise<void> {
    const { scope, destination } = this.comparison;
    const { extras } = this.mends;
    for (const ids = [...extras.keys()]; ids.length > 0;) {
      const next = ids.splice(0, KEYS_A_CALL);
      const tombstones = new Map<string, SerializedRecord | undefined>();
      for (const id of next) tombstones.set(id, await this.#tombstone(id));
      await this.#follow(this.#followed, extras);
      const left = next.filter((id) => extras.has(id));
      await this.#append(left.flatMap((id) => tombstones.get(id) ?? []));
      const direct = destination ? left.filter((id) => !tombstones.get(id)).map(partsOf) : [];
      for (const target of new Set(direct.map(([name]) => name)))
        await destination?.remove(
          target,
          direct.flatMap(([name, key]) => (name === target ? [key] : [])),
        );
      scope.progress('Removing extras', (this.done.removed += direct.length));
    }
  }

  /** For a row that the topic still has, if the sink takes a tombstone for its delete. */
  async #tombstone(id: string): Promise<SerializedRecord | undefined> {
    const { scope, keying } = this.comparison;
    const last = this.mends.extras.get(id);
    const lane = last && this.mends.lanes[last.lane];
    if (!lane) return undefined;
    for await (const [record] of scope.stored(lane.origin, last.offset, last.offset + 1)) {
      if (!record?.key) break;
      const stored = {
        ...record,
        key: Buffer.from(record.key),
        value: null,
        headers: [],
        timestamp: Date.now(),
      };
      const [effect] = await keying.effects((await scope.convert(lane.origin, [stored])).records);
      if (effect?.kind === 'delete' && idOf(effect.target, effect.key) === id) return recordFor(lane, stored);
    }
    return undefined;
  }

  /** Reads each lane on from `places` to its end, and forgets the mends of the keys that it meets. */
  async #follow(places: number[], mends: Map<string, unknown>): Promise<void> {
    const { scope, keying } = this.comparison;
    for (const { id, origin, start, end } of await scope.lanes()) {
      for await (const { records } of scope.converted(origin, places[id] ?? start, end))
        for (const effect of await keying.effects(records))
          if ('key' in effect) mends.delete(idOf(effect.target, effect.key));
      places[id] = end;
    }
  }

  async #append(records: readonly SerializedRecord[]): Promise<void> {
    if (records.length > 0) await this.comparison.scope.desk.append(records);
    this.done.appended += records.length;
  }

  #errands(lane: Lane): ErrandBatch {
    const { scope } = this.comparison;
    return new ErrandBatch(scope, lane, (outcome: Outcome) => {
      if (outcome.kind === 'refused') this.tally.note(`The sink refused a record: ${outcome.reason}`);
      if (outcome.kind === 'written') scope.progress('Writing records again', ++this.done.written);
    });
  }
}

function recordFor({ origin }: Lane, { timestamp, key, value, headers }: StoredRecord): SerializedRecord {
  return { topic: origin.topic, partition: origin.partition, timestamp, key, value, headers };
}
