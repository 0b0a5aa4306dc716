import type { ProducerIdentity } from '../../log/batch/encode.js';
import { AT, ATTRIBUTE, type Batch, sealBatch, splitBatches, writeInt64 } from '../../log/batch/header.js';
import { TransientError, type TopicPartition } from '../../sdk/index.js';
import { slotId } from '../assignment.js';
import { bytesOf, type Chunk } from '../link/link.js';
import { produce } from './apis.js';
import type { Node, Patience } from './brokers.js';
import { byTopic, type Client, groupedBy } from './client.js';
import { errorOf, failure, isKafkaError, isPassing } from './errors.js';
import { slotName } from './metadata.js';

/** A broker knows a repeat of only the last five batches. */
const MAX_IN_FLIGHT = 5;
/** Within this of its last batch, a broker surely remembers a producer. */
const REMEMBERED_MS = 30_000;
const SEQUENCES = 2 ** 31;
/** Well below a broker's socket.request.max.bytes. */
const REQUEST_BYTES = 16 * 2 ** 20;

interface Lane extends TopicPartition {
  nextSequence: number;
  acknowledgedAt: number;
  readonly unsent: Buffer[];
}

/** One producer id's writes: each batch is numbered, so the leader stores it once and in order however often it is sent. */
export class Delivery {
  readonly #client: Client;
  readonly #producer: ProducerIdentity;
  readonly #transactionalId: string | undefined;
  readonly #lanes = new Map<string, Lane>();

  constructor(client: Client, producer: ProducerIdentity, transactionalId?: string) {
    this.#client = client;
    this.#producer = producer;
    this.#transactionalId = transactionalId;
  }

  /** Resolves when every in-sync replica has them. One call at a time, and none after one has failed. */
  async deliver(chunks: readonly Chunk[], patience: Patience): Promise<void> {
    let lanes = [...new Set(chunks.map((chunk) => this.#enqueue(chunk)))];
    const { brokers, metadata } = this.#client;
    while (lanes.length > 0) {
      await brokers.persist(patience, (isRetry) => {
        lanes = lanes.filter(({ unsent }) => unsent.length > 0);
        if (isRetry) metadata.doubt(lanes.map(({ topic }) => topic));
        return this.#round(lanes);
      });
      lanes = lanes.filter(({ unsent }) => unsent.length > 0);
    }
  }

  #enqueue(chunk: Chunk): Lane {
    const { topic, topicId, partition } = chunk;
    let lane = this.#lanes.get(slotId(chunk));
    if (lane?.topicId !== topicId) {
      // Writes go by name, so a topic that was made again may hold some already, and take a reused number for a repeat.
      const nextSequence = lane?.nextSequence ?? 0;
      lane = { topic, topicId, partition, nextSequence, acknowledgedAt: -Infinity, unsent: [] };
      this.#lanes.set(slotId(chunk), lane);
    }
    for (const batch of splitBatches(bytesOf(chunk))) {
      lane.unsent.push(this.#stamped(batch, lane.nextSequence));
      lane.nextSequence = (lane.nextSequence + batch.header.count) % SEQUENCES;
    }
    return lane;
  }

  #stamped({ header, bytes }: Batch, sequence: number): Buffer {
    writeInt64(bytes, this.#producer.producerId, AT.producerId);
    bytes.writeInt16BE(this.#producer.producerEpoch, AT.producerEpoch);
    bytes.writeInt32BE(sequence, AT.baseSequence);
    if (this.#transactionalId !== undefined)
      bytes.writeInt16BE(header.attributes | ATTRIBUTE.transactional, AT.attributes);
    sealBatch(bytes);
    return bytes;
  }

  /** Sends to all leaders at once, and waits for them all, so that nothing is in flight when a batch is sent again. */
  async #round(lanes: readonly Lane[]): Promise<void> {
    const layouts = await this.#client.metadata.topics(lanes.map(({ topic }) => topic));
    const led = lanes.map((lane) => {
      const layout = layouts.get(lane.topic);
      if (layout?.id !== lane.topicId) throw new TransientError(`Topic "${lane.topic}" has been deleted.`);
      return { lane, leader: layout.partitions[lane.partition]?.leader };
    });
    const results = await Promise.allSettled(
      [...groupedBy(led, ({ leader }) => leader?.nodeId).values()].map(async (own) => {
        const [{ leader, lane }] = own;
        if (!leader) throw failure('LEADER_NOT_AVAILABLE', `write to ${slotName(lane)}`);
        return this.#sendTo(
          leader,
          own.map((each) => each.lane),
        );
      }),
    );
    const faults = results.flatMap((result): unknown[] =>
      result.status === 'rejected' ? [result.reason] : result.value,
    );
    if (faults.length > 0) throw faults.find((fault) => !isPassing(fault)) ?? faults[0];
  }

  /** A request holds one batch of a partition. Returns each partition's first refusal; its later ones follow from that. */
  async #sendTo(leader: Node, all: readonly Lane[]): Promise<Error[]> {
    const { brokers } = this.#client;
    const timeoutMs = brokers.settings['request.timeout.ms'];
    const sentAt = performance.now();
    // A leader that has no record of the producer takes any sequence, so a second batch could overtake a refused first.
    const depthOf = (lane: Lane): number =>
      sentAt - lane.acknowledgedAt < REMEMBERED_MS ? MAX_IN_FLIGHT : 1;
    let room = REQUEST_BYTES;
    const lanes = all.filter(({ unsent }, at) => (room -= largest(unsent)) > 0 || at === 0);
    const requests = Array.from({ length: MAX_IN_FLIGHT }, (_, at) =>
      byTopic(
        lanes.filter((lane) => at < Math.min(depthOf(lane), lane.unsent.length)),
        ({ partition, unsent }) => ({ index: partition, records: unsent[at] }),
      ).map(({ name, partitions }) => ({ name, partitionData: partitions })),
    ).filter((topicData) => topicData.length > 0);
    const base = { transactionalId: this.#transactionalId, acks: -1, timeoutMs };
    const answers = await brokers.using(leader, (connection) =>
      Promise.all(requests.map((topicData) => connection.call(produce, { ...base, topicData }, timeoutMs))),
    );

    const refusals = new Map<Lane, Error>();
    for (const { name, partitionResponses } of answers.flatMap(({ responses }) => responses)) {
      for (const answer of partitionResponses) {
        const lane = this.#lanes.get(slotId({ topic: name, partition: answer.index }));
        if (!lane || refusals.has(lane)) continue;
        const error = errorOf(answer, `write to ${slotName(lane)}`);
        if (error && !isKafkaError(error, 'DUPLICATE_SEQUENCE_NUMBER')) {
          refusals.set(lane, error);
        } else {
          lane.unsent.shift();
          lane.acknowledgedAt = sentAt;
        }
      }
    }
    return [...refusals.values()];
  }
}

function largest(unsent: readonly Buffer[]): number {
  return Math.max(...unsent.slice(0, MAX_IN_FLIGHT).map(({ length }) => length));
}
