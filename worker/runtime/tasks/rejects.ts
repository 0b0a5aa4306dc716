import type { Producer, SerializedRecord } from '../../../core/cluster/client.js';
import { FatalError, type Header, type Rejection } from '../../../core/sdk/index.js';
import type { SinkSettings } from '../config/common-config.js';
import type { TaskSetup } from './task-setup.js';

/** A dead letter is its record plus headers, and must fit whatever the record's own topic allowed. */
const DEAD_LETTER_TOPIC = { partitions: 1, config: { 'max.message.bytes': String(256 * 2 ** 20) } };
const MAX_HEADER_CHARS = 4_000;
const MAX_LOGGED_BYTES = 200;

/** Where a record was refused, in Connect's words. */
export interface Stage {
  readonly name: 'KEY_CONVERTER' | 'VALUE_CONVERTER' | 'TASK_PUT';
  readonly className: string;
}

export interface StagedRejection extends Rejection {
  readonly stage: Stage;
}

/** Applies `errors.tolerance` to a sink's bad records. */
export class Rejects {
  readonly #setup: TaskSetup;
  readonly #settings: SinkSettings;
  readonly #redact: (message: string) => string;
  readonly #producer: Producer;

  constructor(setup: TaskSetup, settings: SinkSettings, redact: (message: string) => string) {
    this.#setup = setup;
    this.#settings = settings;
    this.#redact = redact;
    this.#producer = setup.topics.producer({ topicSpec: () => DEAD_LETTER_TOPIC });
  }

  get areTolerated(): boolean {
    return this.#setup.common['errors.tolerance'] === 'all';
  }

  /** Resolves once the dead letters are durable. Throws if bad records are not tolerated. */
  async handle(rejections: readonly StagedRejection[]): Promise<void> {
    const [first] = rejections;
    if (!first) return;
    if (!this.areTolerated) {
      const cure =
        'To set such records aside, set errors.tolerance=all and errors.deadletterqueue.topic.name.';
      throw new FatalError(`${this.#describe(first)} (${cure})`);
    }
    const { common, context } = this.#setup;
    const topic = this.#settings['errors.deadletterqueue.topic.name'];
    if (topic !== undefined)
      await this.#producer.send(rejections.map((rejection) => this.#deadLetter(topic, rejection)));
    context.count(topic === undefined ? 'skipped' : 'dead letters', rejections.length);

    const fate = topic === undefined ? 'Skipped, with no dead-letter topic to keep it' : `Sent to ${topic}`;
    if (common['errors.log.enable']) {
      for (const rejection of rejections) context.log.warn(`${fate}: ${this.#describe(rejection)}`);
    } else {
      context.log.warnOnce(
        'bad record',
        `${fate}: ${this.#describe(first)} (Others are only counted, unless errors.log.enable=true.)`,
      );
    }
  }

  #describe({ record: { origin, stored }, error }: Rejection): string {
    const shown = (bytes: Buffer | null): string =>
      JSON.stringify(bytes && bytes.toString('utf8', 0, MAX_LOGGED_BYTES));
    const content = this.#setup.common['errors.log.include.messages']
      ? ` (key ${shown(stored.key)}, value ${shown(stored.value)})`
      : '';
    return `${origin.topic}-${origin.partition} offset ${stored.offset}${content}: ${error.message}`;
  }

  #deadLetter(topic: string, rejection: StagedRejection): SerializedRecord {
    const { key, value, timestamp, headers } = rejection.record.stored;
    const context = this.#settings['errors.deadletterqueue.context.headers.enable']
      ? this.#contextHeaders(rejection)
      : [];
    return {
      topic,
      key,
      value,
      timestamp: timestamp < 0 ? Date.now() : timestamp,
      headers: [...headers, ...context],
    };
  }

  #contextHeaders({ record: { origin, stored }, error, stage }: StagedRejection): Header[] {
    const { connectorName, taskId } = this.#setup.context;
    const facts = {
      topic: origin.topic,
      partition: origin.partition,
      offset: stored.offset,
      'connector.name': connectorName,
      'task.id': taskId,
      stage: stage.name,
      'class.name': stage.className,
      'exception.class.name': error.name,
      'exception.message': this.#redact(error.message),
      'exception.stacktrace': this.#redact(error.stack ?? error.message),
    };
    return Object.entries(facts).map(([name, fact]) => ({
      key: `__connect.errors.${name}`,
      value: Buffer.from(String(fact).slice(0, MAX_HEADER_CHARS)),
    }));
  }
}
