/** One record that a producer tried to write. Values are unique, and sends are listed in the order they were made. */
export interface Send {
  readonly producer: string;
  readonly partition: number;
  readonly value: string;
  /** Where the broker said that it is. */
  readonly offset?: number;
  /** 'unknown' where the producer got no answer, to the send or to its commit. */
  readonly outcome: 'acknowledged' | 'aborted' | 'unknown';
  readonly transaction?: string;
}

/** What one consumer got from one partition, in order, without a change of assignment in between. */
export interface Run {
  readonly partition: number;
  readonly records: readonly (readonly [offset: number, value: string])[];
}

export interface History {
  readonly sends: readonly Send[];
  /** Read as read_committed while producers wrote and the broker was killed. */
  readonly runs: readonly Run[];
  /** Each partition, read from start to end once all was quiet. */
  readonly final: readonly Run[];
}

export interface Anomaly {
  readonly kind:
    | 'lost write'
    | 'duplicate'
    | 'reordering'
    | 'aborted read'
    | 'changed offset'
    | 'skipped record'
    | 'torn transaction'
    | 'unknown value';
  readonly value: string;
}

type Places = Map<string, { partition: number; offset: number; index: number }>;

/** Every way in which a history breaks the guarantees of idempotence, transactions and read_committed. */
export function checkHistory(history: History): Anomaly[] {
  const places: Places = new Map();
  const duplicates: Anomaly[] = [];
  for (const { partition, records } of history.final) {
    for (const [index, [offset, value]] of records.entries()) {
      if (places.has(value)) duplicates.push({ kind: 'duplicate', value });
      else places.set(value, { partition, offset, index });
    }
  }
  return [
    ...duplicates,
    ...checkSends(history, places),
    ...checkTransactions(history, places),
    ...checkReads(history, places),
  ];
}

function* checkSends({ sends }: History, places: Places): Generator<Anomaly> {
  const lastOffsets = new Map<string, number>();
  for (const { producer, partition, value, offset, outcome } of sends) {
    const place = places.get(value);
    if (!place) {
      if (outcome === 'acknowledged') yield { kind: 'lost write', value };
      continue;
    }
    if (place.partition !== partition || (offset ?? place.offset) !== place.offset)
      yield { kind: 'changed offset', value };
    const stream = `${producer} ${partition}`;
    if (place.offset < (lastOffsets.get(stream) ?? -1)) yield { kind: 'reordering', value };
    lastOffsets.set(stream, place.offset);
  }
}

function* checkTransactions({ sends }: History, places: Places): Generator<Anomaly> {
  const visible = new Set(
    sends.filter(({ value }) => places.has(value)).map(({ transaction }) => transaction),
  );
  for (const { transaction, value } of sends) {
    if (transaction && visible.has(transaction) && !places.has(value))
      yield { kind: 'torn transaction', value };
  }
}

function* checkReads({ sends, runs, final }: History, places: Places): Generator<Anomaly> {
  const outcomes = new Map(sends.map(({ value, outcome }) => [value, outcome]));
  for (const { partition, records } of [...runs, ...final]) {
    let previous: { offset: number; index: number | undefined } | undefined;
    for (const [offset, value] of records) {
      const [place, outcome] = [places.get(value), outcomes.get(value)];
      if (!outcome) yield { kind: 'unknown value', value };
      else if (outcome === 'aborted') yield { kind: 'aborted read', value };
      // It was served as committed and is now gone: either it never was, or it has been lost.
      else if (!place) yield { kind: 'lost write', value };
      else if (place.partition !== partition || place.offset !== offset)
        yield { kind: 'changed offset', value };
      else if (previous && offset <= previous.offset) yield { kind: 'reordering', value };
      else if (place.index > (previous?.index ?? Infinity) + 1) yield { kind: 'skipped record', value };
      previous = { offset, index: place?.index };
    }
  }
}
