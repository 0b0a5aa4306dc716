import assert from 'node:assert/strict';
import {
  parseJson,
  type PositionMap,
  settingsFrom,
  type SourceBatch,
  type SourceConnector,
  type SourcePosition,
  type SourceRecord,
  stringifyJson,
} from '../sdk/index.js';
import {
  type Check,
  checkConfig,
  checkIds,
  checksOf,
  type Deadline,
  type Fixture,
  quietContext,
  range,
  type Subject,
} from './check.js';

export interface SourceFixture extends Fixture {
  /** Puts an item for each id where the connector reads. Ids only ever rise. */
  add(ids: readonly number[]): Promise<void> | void;
}

export interface SourceSubject extends Subject<SourceFixture> {
  readonly connector: SourceConnector;
  /** The item that a record carries. Undefined for any other record, such as a heartbeat. */
  idOf(record: SourceRecord): number | undefined;
}

/** Enough to fill more than one batch of most connectors. */
const MANY = 5_000;

interface RunOptions {
  readonly once: boolean;
  /** Whether a batch's positions are stored and acknowledged. One that is not was lost in a crash. */
  readonly stores?: (batch: number) => boolean;
  /** Asked after each batch. */
  readonly stopsAt?: (ids: readonly number[]) => boolean | Promise<boolean>;
}

/** Plays the worker's part for one source, across runs of its task. */
class SourceDriver {
  readonly #stored = new Map<string, SourcePosition>();

  constructor(
    readonly subject: SourceSubject,
    readonly fixture: SourceFixture,
    readonly within: Deadline,
  ) {}

  /** Resolves to the ids that were read, and those of them whose positions were stored. */
  async run({
    once,
    stores = () => true,
    stopsAt,
  }: RunOptions): Promise<{ read: number[]; durable: number[] }> {
    const { connector } = this.subject;
    const settings = settingsFrom(connector.config, this.fixture.config);
    const stopping = new AbortController();
    const [share, ...others] = await this.within(
      'split',
      connector.split(settings, 1, quietContext(), stopping.signal),
    );
    assert.ok(share && others.length === 0, 'With tasks.max=1, split must give one share.');
    const stored = new Map(this.#stored);
    const task = await this.within(
      'start',
      connector.start(settings, share, {
        ...quietContext(),
        once,
        position: (partition) => stored.get(keyOf(partition))?.offset ?? undefined,
        positions: () => [...stored.values()],
        reject: (error) => assert.fail(error),
      }),
    );
    const result = { read: new Array<number>(), durable: new Array<number>() };
    const batches = task.read(stopping.signal)[Symbol.asyncIterator]();
    try {
      for (let count = 0; ; count++) {
        const next = await this.within(
          once ? 'read to end, as context.once asks' : 'a batch',
          batches.next(),
        );
        if (next.done) break;
        const ids = next.value.records.flatMap((record) => this.subject.idOf(record) ?? []);
        result.read.push(...ids);
        if (stores(count)) {
          result.durable.push(...ids);
          this.#store(next.value);
          if (next.value.positions.length > 0) await task.acknowledge?.(next.value.positions);
        }
        if (await stopsAt?.(result.read)) break;
      }
      // The worker aborts at any moment, so also while the task is waiting for its next batch.
      const pending = stopsAt && batches.next().catch(() => undefined);
      stopping.abort();
      await this.within('read to end after its signal aborted', Promise.resolve(pending));
    } finally {
      stopping.abort();
      await this.within('read to end', Promise.resolve(batches.return?.())).catch(() => undefined);
      await this.within('close', task.close());
    }
    return result;
  }

  /** Through JSON, as the worker stores them. */
  #store({ positions }: SourceBatch): void {
    for (const { partition, offset } of positions) {
      if (offset === null) {
        this.#stored.delete(keyOf(partition));
        continue;
      }
      const isFlat = [partition, offset]
        .flatMap(Object.values)
        .every((value) => value === null || !['object', 'undefined'].includes(typeof value));
      assert.ok(
        isFlat,
        "A position's partition and offset must be flat maps of strings, numbers, booleans and nulls.",
      );
      this.#stored.set(keyOf(partition), {
        partition,
        offset: parseJson(stringifyJson(offset)) as PositionMap,
      });
    }
  }
}

function keyOf(partition: PositionMap): string {
  return stringifyJson(Object.entries(partition).sort());
}

export function sourceChecks(subject: SourceSubject): Check[] {
  const driving =
    (body: (driver: SourceDriver, add: (first: number, last: number) => Promise<void>) => Promise<void>) =>
    (fixture: SourceFixture, within: Deadline): Promise<void> =>
      body(new SourceDriver(subject, fixture, within), async (first, last) =>
        fixture.add(range(first, last)),
      );

  return checksOf(subject, {
    'refuses a bad config by the name of the key': async ({ config }) =>
      checkConfig(subject.connector.config, config, subject.badValues),

    'resumes from its stored position': driving(async (driver, add) => {
      await add(1, 20);
      checkIds((await driver.run({ once: true })).read, range(1, 20), false, 'On the first run');
      checkIds((await driver.run({ once: true })).read, [], false, 'With nothing new');
      await add(21, 30);
      checkIds((await driver.run({ once: true })).read, range(21, 30), false, 'After resuming');
    }),

    'replays what was read and never acknowledged': driving(async (driver, add) => {
      await add(1, 20);
      await driver.run({ once: true });
      await add(21, 40);
      await driver.run({ once: true, stores: () => false });
      checkIds((await driver.run({ once: true })).read, range(21, 40), true, 'After a crash');
    }),

    'loses nothing when stopped in the middle': driving(async (driver, add) => {
      await add(1, MANY);
      const { durable } = await driver.run({ once: false, stopsAt: (ids) => ids.length > 0 });
      const { read } = await driver.run({ once: true });
      checkIds([...durable, ...read], range(1, MANY), true, 'After a stop');
    }),

    'reads what arrives while it runs, and stops while idle': driving(async (driver, add) => {
      await add(1, 10);
      let added: Promise<void> | undefined;
      const stopsAt = async (ids: readonly number[]): Promise<boolean> => {
        if (ids.includes(10)) await (added ??= add(11, 20));
        return ids.includes(20);
      };
      checkIds((await driver.run({ once: false, stopsAt })).read, range(1, 20), false, 'While running');
    }),
  });
}
