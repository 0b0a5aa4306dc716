import { slotId } from '../../../core/cluster/assignment.js';
import type { GroupOffset } from '../../../core/cluster/cluster.js';
import { type OutsidePartition, OutsideTopics } from '../../../core/cluster/kafka/outside-topics.js';
import { FatalError, messageOf, type RawConfig, sleep } from '../../../core/sdk/index.js';
import type { Api } from '../api.js';
import { UsageError } from '../exit.js';
import { ConnectApi, type Listed, POLL_MS } from './connect-api.js';
import { type ImportState, membersOf, type Move, readState, writeState } from './folder.js';
import { mapAddresses } from './hosts.js';
import { reads } from './move-plan.js';
import { oldConnect, oldRegistry, readOldProperties } from './old-worker.js';
import { shareOneKafka } from './shared-kafka.js';

export interface CutoverOptions {
  readonly dir: string;
  readonly url: string;
  readonly from?: string;
  readonly bootstrapServers?: string;
  readonly registry?: string;
  readonly leave?: readonly string[];
  readonly topic?: readonly string[];
  readonly drainSeconds: number;
  readonly rollback?: boolean;
  readonly force?: boolean;
  readonly json?: boolean;
}

/** The two clusters of a move, and what is remembered of it. */
export class Sides {
  readonly notes: string[] = [];
  readonly #kafka: OutsideTopics | undefined;

  private constructor(
    readonly options: CutoverOptions,
    public state: ImportState,
    readonly oldWorker: RawConfig,
    readonly old: ConnectApi,
    readonly ours: ConnectApi,
    kafka: OutsideTopics | undefined,
  ) {
    this.#kafka = kafka;
  }

  static async open(options: CutoverOptions, api: Api): Promise<Sides> {
    const state = readState(options.dir);
    const oldWorker = readOldProperties(state.workerProperties);
    const [old, ours] = [oldConnect(options.from ?? state.from), new ConnectApi('Headrace', api)];
    if (await shareOneKafka(old, ours)) return new Sides(options, state, oldWorker, old, ours, undefined);
    const brokers =
      options.bootstrapServers ?? mapAddresses(oldWorker['bootstrap.servers']?.trim() ?? '', state.hosts);
    if (brokers === '')
      throw new UsageError(
        "Name the old cluster's brokers with --bootstrap-servers, so that its topics can be measured.",
      );
    const kafka = await OutsideTopics.open({ ...oldWorker, 'bootstrap.servers': brokers });
    return new Sides(options, state, oldWorker, old, ours, kafka);
  }

  /** Both workers are on one Kafka cluster, so no record is copied. */
  get isShared(): boolean {
    return this.#kafka === undefined;
  }

  /** The old cluster, where it is not ours too. */
  get kafka(): OutsideTopics {
    if (this.#kafka) return this.#kafka;
    throw new Error('both workers are on one cluster');
  }

  async close(): Promise<void> {
    await this.#kafka?.close();
  }

  async oldTopics(): Promise<string[]> {
    if (this.isShared) return (await this.ours.userTopics()).map(({ name }) => name);
    return (await this.kafka.names()).filter(
      (topic) => !topic.startsWith('__consumer_offsets') && topic !== '__transaction_state',
    );
  }

  async oldPartitions(topics: readonly string[]): Promise<OutsidePartition[]> {
    if (this.isShared) return this.ours.partitions(topics);
    return (await Promise.all(topics.map((topic) => this.kafka.partitions(topic)))).flat();
  }

  remember(changes: Partial<ImportState>): void {
    writeState(this.options.dir, (this.state = { ...this.state, ...changes }));
  }

  moveOf(names: readonly string[]): Move | undefined {
    return this.state.moves.find((move) => names.every((name) => membersOf(move).includes(name)));
  }

  /** The remembered moves, with this one changed. */
  movesWith(move: Move, changes: Partial<Move>): Move[] {
    return this.state.moves.map((each) => (each.sources === move.sources ? { ...each, ...changes } : each));
  }

  /** The last step in either direction, sinks first. It may be repeated. */
  async start(move: Move, side: ConnectApi, done: Partial<ImportState>): Promise<Move> {
    const [members, { stopped }] = [membersOf(move), this.state];
    try {
      for (const name of members.toReversed()) await side.restore(name, stopped[name] ?? 'RUNNING');
    } catch (cause) {
      throw new FatalError(
        `${messageOf(cause)}\nThe connectors have moved to ${side.title}, but not all have started. Run the command again.`,
        { cause },
      );
    }
    const others = Object.entries(stopped).filter(([name]) => !members.includes(name));
    this.remember({ ...done, stopped: Object.fromEntries(others) });
    return move;
  }

  say(step: string): void {
    if (!this.options.json) console.error(step);
  }

  registryOf(connectors: readonly Listed[]): Api | undefined {
    if (this.state.keepsRegistry) return undefined;
    return oldRegistry(
      connectors.map(({ config }) => config),
      this.oldWorker,
      this.state.hosts,
      this.options.registry,
    );
  }

  async handOverPositions(sources: readonly Listed[]): Promise<void> {
    for (const { name } of sources) {
      const positions = await this.old.offsets(name);
      if (positions.length === 0)
        this.notes.push(`${name} had stored no position, so it starts from the beginning.`);
      await this.ours.call('DELETE', ['connectors', name, 'offsets']);
      await this.ours.setOffsets(name, positions);
    }
  }

  /** Waits, for at most --drain-seconds, until each running sink has committed to the ends. */
  async drain(side: ConnectApi, sinks: readonly Listed[], ends: readonly OutsidePartition[]): Promise<void> {
    const deadline = Date.now() + this.options.drainSeconds * 1000;
    for (const sink of sinks.filter(({ state }) => state === 'RUNNING')) {
      this.say(`Waiting for ${sink.name} to drain.`);
      while (Date.now() < deadline) {
        const places = placesOf(sink, await side.sinkOffsets(sink.name), ends);
        if (places.every(({ offset, endOffset }) => offset >= endOffset)) break;
        await sleep(POLL_MS);
      }
    }
  }
}

export function insistOnKeptSlot({ name, config }: Listed): void {
  if (config['slot.drop.on.stop']?.trim().toLowerCase() === 'true')
    throw new UsageError(
      `${name} has slot.drop.on.stop=true, so stopping it would drop its slot, and changes would be lost.`,
    );
}

/** Where a sink stands in each partition that it reads. */
export function placesOf(
  sink: Listed,
  committed: readonly GroupOffset[],
  partitions: readonly OutsidePartition[],
): (OutsidePartition & GroupOffset)[] {
  const offsets = new Map(committed.map((each) => [slotId(each), each.offset]));
  return partitions
    .filter(({ topic }) => reads(sink.config, topic))
    .map((each) => ({
      ...each,
      offset: Math.min(each.endOffset, Math.max(each.startOffset, offsets.get(slotId(each)) ?? 0)),
    }));
}
