import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import type { TopicSpec } from '../../../../core/cluster/client.js';
import { type Cluster, RefusedError, type Wait } from '../../../../core/cluster/cluster.js';
import { sleep, type StoredRecord } from '../../../../core/sdk/index.js';
import { textRecord } from '../compacted-topic.js';
import { type Claim, type ClaimRules, type Fold, Ledger } from './ledger.js';

/** A partition's new leader may for a moment show less than its old one had acknowledged. */
const READ_BACK_TRIES = 50;
const READ_BACK_MS = 100;

export class ForeignRecordError extends Error {
  override readonly name = 'ForeignRecordError';
}

const isRefusal = (error: unknown, kind: RefusedError['kind']): boolean =>
  error instanceof RefusedError && error.kind === kind;

/** A topic of claims that any worker may write, made at the first write. Its ledger shows only what was read back, so only what is durable. */
export class ClaimTopic<Entry, Catalog extends Fold<Entry>> {
  readonly #cluster: Cluster;
  readonly #name: string;
  readonly #spec: TopicSpec;
  readonly #rules: ClaimRules<Entry, Catalog>;
  readonly #oneReader = pLimit(1);
  /** This worker's claims in flight, and whether each has been accepted, once it has been read. */
  readonly #verdicts = new Map<string, boolean | undefined>();
  #ledger: Ledger<Entry, Catalog>;
  #nextOffset = 0;

  constructor(cluster: Cluster, name: string, spec: TopicSpec, rules: ClaimRules<Entry, Catalog>) {
    this.#cluster = cluster;
    this.#name = name;
    this.#spec = spec;
    this.#rules = rules;
    this.#ledger = new Ledger(rules);
  }

  get ledger(): Ledger<Entry, Catalog> {
    return this.#ledger;
  }

  catchUp(): Promise<void> {
    return this.#oneReader(async () => {
      if (this.#nextOffset === 0 || !(await this.#follow())) await this.#load();
    });
  }

  /** Catches up as soon as there is something new, or the time is up. */
  async awaitNews(wait: Wait): Promise<void> {
    const from = this.#nextOffset;
    if ((await this.#cluster.read(this.#name, 0, from, wait)).nextOffset !== from) await this.catchUp();
  }

  /** False when another writer took this sequence number first. The claim then counts for nothing. */
  async claim(sequence: number, entry: Entry): Promise<boolean> {
    if (this.#nextOffset === 0) await this.#create();
    const key = randomUUID();
    const claim: Claim<Entry> = { sequence, entry };
    this.#verdicts.set(key, undefined);
    try {
      await this.#cluster.write([...this.#tombstones(), textRecord(this.#name, key, JSON.stringify(claim))]);
      await this.catchUp();
      for (let tries = 1; this.#verdicts.get(key) === undefined && tries < READ_BACK_TRIES; tries++) {
        await sleep(READ_BACK_MS);
        await this.catchUp();
      }
      return this.#verdicts.get(key) === true;
    } finally {
      this.#verdicts.delete(key);
    }
  }

  /** Lets compaction have what is no longer in force, without waiting for the next claim. */
  async sweep(): Promise<void> {
    const tombstones = this.#tombstones();
    if (tombstones.length > 0) await this.#cluster.write(tombstones);
  }

  #tombstones() {
    return this.#ledger.garbage().map((key) => textRecord(this.#name, key, null));
  }

  async #create(): Promise<void> {
    try {
      await this.#cluster.createTopic(this.#name, this.#spec);
    } catch (error) {
      if (!isRefusal(error, 'conflict')) throw error;
    }
  }

  /** False at a gap, where compaction has removed what this reader never saw. */
  async #follow(): Promise<boolean> {
    for await (const record of this.#recordsFrom(this.#nextOffset)) {
      if (record.offset !== this.#nextOffset) return false;
      if (record.value === null) this.#ledger.forget(String(record.key));
      else this.#judge(this.#ledger, record);
      this.#nextOffset++;
    }
    return true;
  }

  /** Tombstones apply before any claim is judged, so the result is the same however far compaction has come. */
  async #load(): Promise<void> {
    const surviving = new Map<string, StoredRecord>();
    let nextOffset = 0;
    for await (const record of this.#recordsFrom(0)) {
      const key = String(record.key);
      // A copy, or the record would keep its whole batch in memory.
      if (record.value)
        surviving.set(key, { ...record, key: Buffer.from(key), value: Buffer.from(record.value) });
      else if (surviving.delete(key) && this.#verdicts.has(key)) this.#verdicts.set(key, false);
      nextOffset = record.offset + 1;
    }
    const ledger = new Ledger(this.#rules);
    for (const record of surviving.values()) this.#judge(ledger, record);
    this.#ledger = ledger;
    this.#nextOffset = nextOffset;
  }

  #judge(ledger: Ledger<Entry, Catalog>, record: StoredRecord): void {
    const key = String(record.key);
    const accepted = ledger.judge(key, this.#claimIn(record), record.value?.length ?? 0);
    if (this.#verdicts.has(key) && !this.#verdicts.get(key)) this.#verdicts.set(key, accepted);
  }

  async *#recordsFrom(offset: number): AsyncIterable<StoredRecord> {
    try {
      for (let from = offset; ;) {
        const { records, nextOffset } = await this.#cluster.read(this.#name, 0, from);
        if (nextOffset === from) return;
        yield* records;
        from = nextOffset;
      }
    } catch (error) {
      if (offset > 0 || !isRefusal(error, 'not-found')) throw error;
    }
  }

  /** Skipping a record could undo it, or give its id to another schema, so one that cannot be read stops everything. */
  #claimIn({ offset, value }: StoredRecord): Claim<Entry> {
    const { sequence, entry } = fieldsOf(String(value));
    if (typeof sequence === 'number' && Number.isInteger(sequence) && this.#rules.isEntry(entry))
      return { sequence, entry };
    throw new ForeignRecordError(
      `the record at offset ${offset} of ${this.#name} was not written by this version of Headrace`,
    );
  }
}

function fieldsOf(json: string): { sequence?: unknown; entry?: unknown } {
  try {
    const parsed: unknown = JSON.parse(json);
    return typeof parsed === 'object' && parsed !== null ? parsed : {};
  } catch {
    return {};
  }
}
