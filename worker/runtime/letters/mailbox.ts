import { RefusedError, type TopicInfo } from '../../../core/cluster/cluster.js';
import type { StoredRecord } from '../../../core/sdk/index.js';
import type { ConnectorRunner } from '../connector-runner.js';
import { readRange, topicLog } from '../errands/topic-log.js';
import type { Worker } from '../worker.js';
import { causeOf, fact } from './context.js';
import { Ledger, type Place } from './ledger.js';
import type { LetterState, ReplayRequest } from './report.js';

/** Its record's bytes are views of a whole fetch. */
export interface Found extends Place {
  readonly record: StoredRecord;
  readonly state: LetterState;
}

export function idOf({ partition, offset }: Place): string {
  return `${partition}:${offset}`;
}

export function placeOf(id: string): Place {
  const [, partition, offset] = /^(\d{1,9}):(\d{1,15})$/.exec(id) ?? [];
  if (offset === undefined)
    throw new RefusedError(
      'invalid',
      `"${id}" is not a dead letter's id. Write it as PARTITION:OFFSET, such as 0:12.`,
    );
  return { partition: Number(partition), offset: Number(offset) };
}

export function compare(a: Place, b: Place): number {
  return a.partition - b.partition || a.offset - b.offset;
}

export function deadLetterTopic({ setup }: ConnectorRunner): string | undefined {
  return setup.validation.resolved['errors.deadletterqueue.topic.name']?.trim() || undefined;
}

export async function topicIfAny({ services }: Worker, name: string): Promise<TopicInfo | undefined> {
  return services.sinkCluster.describeTopic(name).catch((error: unknown) => {
    if (error instanceof RefusedError && error.kind === 'not-found') return undefined;
    throw error;
  });
}

/** One connector's dead letters, up to the moment at which it is opened. */
export class Mailbox {
  readonly ledger: Ledger;

  private constructor(
    readonly worker: Worker,
    readonly runner: ConnectorRunner,
    readonly topic: TopicInfo,
  ) {
    this.ledger = new Ledger(worker.services.configs.letters, runner.name, topic);
  }

  /** Undefined if it has no dead-letter topic, or none yet. */
  static async open(worker: Worker, runner: ConnectorRunner): Promise<Mailbox | undefined> {
    const name = deadLetterTopic(runner);
    if (name === worker.cluster.stateTopics.configs)
      throw new RefusedError('invalid', `${name} holds secrets, and is not served.`);
    const topic = name === undefined ? undefined : await topicIfAny(worker, name);
    const offline = topic?.partitions.find((each) => each.offline !== undefined)?.offline;
    if (offline !== undefined) throw new RefusedError('unavailable', offline);
    return topic && new Mailbox(worker, runner, topic);
  }

  /** The other sinks to which a letter without context headers might belong. */
  get sharers(): string[] {
    const others = this.worker
      .connectors()
      .filter(({ name, type }) => name !== this.runner.name && type === 'sink');
    return others.filter((each) => deadLetterTopic(each) === this.topic.name).map(({ name }) => name);
  }

  /** By partition and offset, a fetch at a time. Both ends are included. */
  async *read(first?: Place, last?: Place): AsyncGenerator<Found[]> {
    const log = topicLog(this.worker.services.sinkCluster);
    const { name, type } = this.runner;
    // A source's letters always name it.
    const unnamed = type === 'source' ? undefined : name;
    const partitions = this.topic.partitions.toSorted((a, b) => a.partition - b.partition);
    for (const { partition, startOffset, stableOffset } of partitions) {
      if (partition < (first?.partition ?? 0) || partition > (last?.partition ?? Infinity)) continue;
      const from = Math.max(startOffset, partition === first?.partition ? first.offset : 0);
      const to = Math.min(stableOffset, partition === last?.partition ? last.offset + 1 : Infinity);
      for await (const batch of readRange(log, { topic: this.topic.name, partition }, from, to)) {
        yield batch
          .filter((record) => (fact(record, 'connector.name') ?? unnamed) === name)
          .map((record) => {
            const place = { partition, offset: record.offset };
            return { ...place, record, state: this.ledger.stateOf(place) };
          });
      }
    }
  }

  /** The open letters that a request means. One that was dismissed can still be named by its id. */
  async *select({ cause, ids, after }: ReplayRequest): AsyncGenerator<Found[]> {
    const places = ids?.map(placeOf).sort(compare);
    const past = after === undefined ? undefined : placeOf(after);
    const unmet = new Set(places?.map(idOf));
    const named = places && new Set(unmet);
    if (places) {
      for await (const batch of this.read(places[0], places.at(-1)))
        for (const each of batch) unmet.delete(idOf(each));
      for (const id of unmet) throw noSuchLetter(this.runner.name, id);
    }
    const isMeant = (each: Found): boolean =>
      (named ? named.has(idOf(each)) && ['open', 'dismissed'].includes(each.state) : each.state === 'open') &&
      (!past || compare(each, past) > 0) &&
      (cause === undefined || causeOf(each.record) === cause);
    for await (const batch of this.read(past ?? places?.[0], places?.at(-1))) yield batch.filter(isMeant);
  }
}

export function noSuchLetter(connector: string, id: string): RefusedError {
  return new RefusedError('not-found', `${connector} has no dead letter ${id}.`);
}
