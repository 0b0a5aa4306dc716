import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import { type Cluster, RefusedError } from '../../../../core/cluster/cluster.js';
import type { StoredRecord } from '../../../../core/sdk/index.js';
import { textRecord } from '../../stores/compacted-topic.js';
import type { Entry } from './entries.js';
import { type Claim, Ledger } from './ledger.js';

export const SCHEMAS_TOPIC = '__connect_schemas';

const isRefusal = (error: unknown, kind: RefusedError['kind']): boolean =>
  error instanceof RefusedError && error.kind === kind;

/** The registry's topic, made at the first write. Its ledger shows only what was read back, so only what is durable. */
export class SchemaTopic {
  readonly #cluster: Cluster;
  readonly #oneReader = pLimit(1);
  /** This worker's claims in flight, and whether each has been accepted. */
  readonly #verdicts = new Map<string, boolean>();
  #ledger = new Ledger();
  #nextOffset = 0;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  get ledger(): Ledger {
    return this.#ledger;
  }

  catchUp(): Promise<void> {
    return this.#oneReader(async () => {
      if (this.#nextOffset === 0 || !(await this.#follow())) await this.#load();
    });
  }

  /** False when another writer took this sequence number first. The claim then counts for nothing. */
  async claim(sequence: number, entry: Entry): Promise<boolean> {
    if (this.#nextOffset === 0) await this.#create();
    const key = randomUUID();
    const claim: Claim = { sequence, entry };
    this.#verdicts.set(key, false);
    try {
      await this.#cluster.write([
        ...this.#tombstones(),
        textRecord(SCHEMAS_TOPIC, key, JSON.stringify(claim)),
      ]);
      await this.catchUp();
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
    return this.#ledger.garbage().map((key) => textRecord(SCHEMAS_TOPIC, key, null));
  }

  async #create(): Promise<void> {
    try {
      await this.#cluster.createTopic(SCHEMAS_TOPIC, {
        partitions: 1,
        config: { 'cleanup.policy': 'compact' },
      });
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
      else surviving.delete(key);
      nextOffset = record.offset + 1;
    }
    const ledger = new Ledger();
    for (const record of surviving.values()) this.#judge(ledger, record);
    this.#ledger = ledger;
    this.#nextOffset = nextOffset;
  }

  #judge(ledger: Ledger, record: StoredRecord): void {
    const key = String(record.key);
    const accepted = ledger.judge(key, claimIn(record), record.value?.length ?? 0);
    if (accepted && this.#verdicts.has(key)) this.#verdicts.set(key, true);
  }

  async *#recordsFrom(offset: number): AsyncIterable<StoredRecord> {
    try {
      for (let from = offset; ;) {
        const { records, nextOffset } = await this.#cluster.read(SCHEMAS_TOPIC, 0, from);
        if (nextOffset === from) return;
        yield* records;
        from = nextOffset;
      }
    } catch (error) {
      if (offset > 0 || !isRefusal(error, 'not-found')) throw error;
    }
  }
}

/** Skipping a record could give its id to another schema, so one that cannot be read stops the registry. */
function claimIn({ offset, value }: StoredRecord): Claim {
  const unreadable = `the record at offset ${offset} of ${SCHEMAS_TOPIC} was not written by this version of Headrace`;
  try {
    const claim = JSON.parse(String(value)) as Claim;
    if (Number.isInteger(claim.sequence) && ['schema', 'spent', 'subject'].includes(claim.entry.kind))
      return claim;
  } catch (cause) {
    throw new Error(unreadable, { cause });
  }
  throw new Error(unreadable);
}
