import type { StoredRecord } from '../../../core/sdk/index.js';
import type { Outcome } from '../errands/errand.js';
import { ErrandBatch } from './errand-batch.js';
import { idOf, partsOf } from './facts.js';
import { type Comparison, KEYS_A_CALL } from './keyed-pass.js';
import type { Mends } from './mends.js';
import { type Addition, appendBehind, recordsOf } from './races.js';
import type { Repaired } from './report.js';
import type { Lane } from './scope.js';
import { keyedRows } from './source-rows.js';
import type { SourceTables } from './source-tables.js';
import type { Tally } from './tally.js';

/**
 * Mends what one pass found. A record may come between the last look at a key and its removal, or the row that is added to
 * the topic for it, so each such step is followed at once by a look for those records.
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
      const appended: Addition[] = [];
      const errands = new Map<Lane, StoredRecord[]>();
      for (const { target, key, stored, lane } of found) {
        const id = idOf(target, key);
        const mend = wanted.get(id);
        if (mend?.to === 'topic') appended.push({ id, lane: lanes[mend.lane ?? lane.id] ?? lane, stored });
        else if (mend) errands.set(lane, [...(errands.get(lane) ?? []), stored]);
      }
      await this.#append(appended, ends);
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
      const tombstones = new Map<string, Addition | undefined>();
      for (const id of next) tombstones.set(id, await this.#tombstone(id));
      await this.#follow(this.#followed, extras);
      const left = next.filter((id) => extras.has(id));
      await this.#append(
        left.flatMap((id) => tombstones.get(id) ?? []),
        this.#followed,
      );
      const direct = destination ? left.filter((id) => !tombstones.get(id)) : [];
      if (direct.length > 0) await scope.shielded(() => this.#remove(direct));
      scope.progress('Removing extras', (this.done.removed += direct.length));
    }
  }

  /** The sink may have written one of the keys since it was last looked at, and then writes it again. */
  async #remove(ids: readonly string[]): Promise<void> {
    const { scope, destination } = this.comparison;
    const [parts, removed] = [ids.map(partsOf), new Set(ids)];
    for (const target of new Set(parts.map(([name]) => name)))
      await destination?.remove(
        target,
        parts.flatMap(([name, key]) => (name === target ? [key] : [])),
      );
    for (const lane of await scope.lanes()) {
      const errands = this.#errands(lane, { isWeighed: false });
      for await (const { stored } of recordsOf(this.comparison, removed, lane, this.#followed))
        await errands.add([stored]);
      await errands.send();
    }
  }

  /** For a row that the topic still has, if the sink takes a tombstone for its delete. */
  async #tombstone(id: string): Promise<Addition | undefined> {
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
      if (effect?.kind === 'delete' && idOf(effect.target, effect.key) === id) return { id, lane, stored };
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

  async #append(additions: readonly Addition[], places: readonly number[]): Promise<void> {
    if (additions.length === 0) return;
    await this.comparison.scope.shielded(async () => {
      this.done.appended += await appendBehind(this.comparison, additions, places);
    });
  }

  /** For records that the pass has weighed, only what came after the lane's commit supersedes. */
  #errands(lane: Lane, { isWeighed = true } = {}): ErrandBatch {
    const { scope } = this.comparison;
    return new ErrandBatch(scope, lane, isWeighed ? lane.committed : undefined, (outcome: Outcome) => {
      if (outcome.kind === 'refused') this.tally.note(`The sink refused a record: ${outcome.reason}`);
      if (outcome.kind === 'written') scope.progress('Writing records again', ++this.done.written);
    });
  }
}
