import { FatalError, isStruct, parseJson, type TopicPartition, type Value } from '../../../core/sdk/index.js';
import { historyOf, type Properties, type Snapshot, type TableMetadata } from '../table/metadata.js';

const CONNECTOR = 'headrace.connector';
const OFFSETS = 'headrace.offsets';
/** Each fresh data directory gives a topic a new life, which must not lengthen the property for ever. */
const LIVES_KEPT = 16;

/** What one snapshot did for one partition: it holds `rows` of the records from `from` up to `to`. */
export type Advance = {
  topic: string;
  topicId: string;
  partition: number;
  from?: number;
  /** The next offset to write. Null leaves that to the consumer group. */
  to: number | null;
  rows: number;
  /** The latest timestamp of the records that the table has been offered. Absent where that is unknown. */
  latest?: number;
};

type Life = { topic: string; topicId: string; next: Record<string, number>; latest?: Record<string, number> };

const isLife = (value: Value): value is Life =>
  isStruct(value) && typeof value.topicId === 'string' && isStruct(value.next);
const isAdvance = (value: Value): value is Advance =>
  isStruct(value) && typeof value.topicId === 'string' && typeof value.partition === 'number';

function listIn<T extends Value>(text: string, isItem: (value: Value) => value is T, what: string): T[] {
  let list: Value = null;
  try {
    list = parseJson(text);
  } catch {
    // Reported below.
  }
  if (Array.isArray(list) && list.every(isItem)) return list;
  throw new FatalError(
    `The table's ${what} has been altered, so it is unknown which records the table holds. Restore it or remove it.`,
  );
}

export function summaryOf(connector: string, advances: readonly Advance[]): Properties {
  return { [CONNECTOR]: connector, [OFFSETS]: JSON.stringify(advances) };
}

export function advancesOf({ summary }: Snapshot, connector: string): Advance[] {
  return summary?.[CONNECTOR] === connector
    ? listIn(summary[OFFSETS] ?? '[]', isAdvance, `summary ${OFFSETS}`)
    : [];
}

/**
 * How far one connector has written each partition to one branch. Each snapshot's summary has its own step. The sum
 * of them is also a table property, changed in the same commit, since anyone may expire the snapshots.
 */
export class TableOffsets {
  readonly #key: string;
  /** By topic and id, least recently written first. */
  readonly #lives = new Map<string, Life>();

  constructor(metadata: TableMetadata, connector: string, branch: string) {
    this.#key = `${OFFSETS}.${connector}${branch === 'main' ? '' : `@${branch}`}`;
    const text = metadata.properties?.[this.#key];
    if (text === undefined) {
      for (const snapshot of historyOf(metadata, branch)) this.advance(advancesOf(snapshot, connector));
    } else {
      for (const life of listIn(text, isLife, `property ${this.#key}`)) this.#lives.set(keyOf(life), life);
    }
  }

  get isEmpty(): boolean {
    return this.#lives.size === 0;
  }

  next(origin: TopicPartition): number | undefined {
    return this.#lives.get(keyOf(origin))?.next[origin.partition];
  }

  latest(origin: TopicPartition): number | undefined {
    return this.#lives.get(keyOf(origin))?.latest?.[origin.partition];
  }

  advance(advances: readonly Advance[]): void {
    for (const { topic, topicId, partition, to, latest } of advances) {
      const key = keyOf({ topic, topicId });
      const life = this.#lives.get(key) ?? { topic, topicId, next: {} };
      if (to === null) delete life.next[partition];
      else life.next[partition] = to;
      if (latest === undefined) delete life.latest?.[partition];
      else (life.latest ??= {})[partition] = latest;
      this.#lives.delete(key);
      this.#lives.set(key, life);
    }
  }

  get property(): Properties {
    const seen = new Map<string, number>();
    const recent = [...this.#lives.values()].reverse().filter(({ topic }) => {
      const newer = seen.get(topic) ?? 0;
      seen.set(topic, newer + 1);
      return newer < LIVES_KEPT;
    });
    return { [this.#key]: JSON.stringify(recent.reverse()) };
  }
}

function keyOf({ topic, topicId }: Pick<TopicPartition, 'topic' | 'topicId'>): string {
  return `${topic} ${topicId}`;
}
