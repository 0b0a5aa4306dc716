import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import {
  type FlushReason,
  settingsFrom,
  type SinkConnector,
  type SinkRecord,
  type SinkTask,
  stringifyJson,
  type TopicPartition,
  type Value,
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

export interface SinkFixture extends Fixture {
  /** Left out, `acceptance`. */
  readonly topic?: string;
  /** The id of each item that a reader of the destination can see, as often as it is there. */
  read(): Promise<readonly number[]> | readonly number[];
}

export interface SinkSubject extends Subject<SinkFixture> {
  readonly connector: SinkConnector;
  /** The record that carries an item. */
  recordOf(
    id: number,
  ): Partial<Pick<SinkRecord, 'key' | 'keySchema' | 'valueSchema'>> & Pick<SinkRecord, 'value'>;
  /** Whether a record that is delivered twice is in the destination once. */
  readonly idempotent: boolean;
}

const MANY = 2_000;

/** Plays the worker's part for one sink and one partition, in which each item's offset is its id. */
class SinkDriver {
  committed = 0;
  readonly #origin: TopicPartition;

  constructor(
    readonly subject: SinkSubject,
    readonly fixture: SinkFixture,
    readonly within: Deadline,
  ) {
    this.#origin = {
      topic: fixture.topic ?? 'acceptance',
      topicId: randomBytes(16).toString('base64url'),
      partition: 0,
    };
  }

  /** Delivers from wherever the task resumes up to `end`, flushes, and returns the offset that the flush calls safe. */
  async run(end: number, ending: FlushReason | 'aborted'): Promise<number> {
    const { connector } = this.subject;
    const origin = { ...this.#origin };
    const stopping = new AbortController();
    const { signal } = stopping;
    const task: SinkTask = await this.within(
      'start',
      connector.start(settingsFrom(connector.config, this.fixture.config), {
        ...quietContext(),
        reject: async ([first]) => first && assert.fail(first.error),
        requestFlush: () => undefined,
      }),
    );
    try {
      const own = await this.within('open', Promise.resolve(task.open?.([origin], signal)));
      const from = own?.get(origin) ?? this.committed;
      const records = range(from, end - 1).map((id) => this.#record(origin, id));
      const writing = records.length > 0 ? task.write(records, signal) : Promise.resolve();
      if (ending === 'aborted') {
        stopping.abort();
        await this.within(
          'write to end after its signal aborted',
          writing.catch(() => undefined),
        );
        return from;
      }
      await this.within('write', writing);
      const safe =
        (await this.within('flush', task.flush(new Map([[origin, end]]), ending, signal))).get(origin) ??
        from;
      assert.ok(safe <= end, `flush returned offset ${safe}, past the ${end} delivered.`);
      if (ending !== 'interval')
        assert.equal(safe, end, `A flush for "${ending}" must finish all that was delivered.`);
      return safe;
    } finally {
      await this.within('close', task.close());
    }
  }

  async holds(end: number, mayRepeat: boolean, when: string): Promise<void> {
    checkIds(await this.fixture.read(), range(0, end - 1), mayRepeat, when);
  }

  #record(origin: TopicPartition, id: number): SinkRecord {
    const content = { key: null, keySchema: null, valueSchema: null, ...this.subject.recordOf(id) };
    const bytes = (part: Value): Buffer | null => (part === null ? null : Buffer.from(stringifyJson(part)));
    const shared = { timestamp: Date.now(), headers: [] };
    const stored = { ...shared, offset: id, key: bytes(content.key), value: bytes(content.value) };
    return { ...shared, ...content, topic: origin.topic, origin, stored };
  }
}

export function sinkChecks(subject: SinkSubject): Check[] {
  const mayRepeat = !subject.idempotent;
  const driving =
    (body: (driver: SinkDriver) => Promise<void>) =>
    (fixture: SinkFixture, within: Deadline): Promise<void> =>
      body(new SinkDriver(subject, fixture, within));

  return checksOf(subject, {
    'refuses a bad config by the name of the key': async ({ config }) =>
      checkConfig(subject.connector.config, config, subject.badValues),

    'resumes from its committed offset': driving(async (driver) => {
      driver.committed = await driver.run(20, 'stopping');
      await driver.holds(20, false, 'After the first run');
      await driver.run(30, 'revoked');
      await driver.holds(30, false, 'After resuming');
    }),

    'calls safe only what is in the destination': driving(async (driver) => {
      driver.committed = await driver.run(25, 'interval');
      const safe = (await driver.fixture.read()).filter((id) => id < driver.committed);
      checkIds(safe, range(0, driver.committed - 1), false, 'Below the offset that flush returned');
      await driver.run(25, 'stopping');
      await driver.holds(25, mayRepeat, 'After a crash');
    }),

    'takes a replay of what was written and never committed': driving(async (driver) => {
      await driver.run(20, 'stopping');
      await driver.run(30, 'stopping');
      await driver.holds(30, mayRepeat, 'After a replay');
    }),

    'loses nothing when stopped in the middle of a batch': driving(async (driver) => {
      await driver.run(MANY, 'aborted');
      await driver.run(MANY, 'stopping');
      await driver.holds(MANY, mayRepeat, 'After a stop');
    }),
  });
}
