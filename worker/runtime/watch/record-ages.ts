import type { Cluster } from '../../../core/cluster/cluster.js';
import type { Slot } from '../../../core/cluster/assignment.js';

/** Each read decodes about a megabyte, so they are rationed. */
const READS_A_ROUND = 8;
const REUSE_MS = 5_000;

export interface Place extends Slot {
  /** The same from one round to the next, while the offset moves. */
  readonly id: string;
  readonly offset: number;
}

interface Reading {
  readonly offset: number;
  readonly at: number;
  /** Undefined where only transaction markers, or records with no time, follow. */
  readonly timestamp: number | undefined;
}

/** How old the record at an offset is. It remembers only the places of the last round. */
export class RecordAges {
  readonly #cluster: Cluster;
  #readings = new Map<string, Reading>();
  /** A read that fails or hangs has had its turn too, or it would come first in every round and starve the rest. */
  #triedAt = new Map<string, number>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** In seconds, by id. A place whose turn has not come yet is left out. */
  async of(places: readonly Place[]): Promise<Map<string, number>> {
    const before = this.#readings;
    const readAt = ({ id }: Place): number => this.#triedAt.get(id) ?? 0;
    this.#triedAt = new Map(places.map((place) => [place.id, readAt(place)]));
    const due = places
      .filter((place) => before.get(place.id)?.offset !== place.offset)
      .filter((place) => Date.now() - readAt(place) >= REUSE_MS)
      .sort((a, b) => readAt(a) - readAt(b));
    for (const { id, topic, partition, offset } of due.slice(0, READS_A_ROUND)) {
      this.#triedAt.set(id, Date.now());
      // Retention may have passed the offset meanwhile. The age is then unknown.
      const read = await this.#cluster.read(topic, partition, offset).catch(() => undefined);
      const timestamp = read?.records.find((record) => (record.timestamp ?? -1) >= 0)?.timestamp ?? undefined;
      if (read) before.set(id, { offset, at: Date.now(), timestamp });
    }
    this.#readings = new Map();
    const ages = new Map<string, number>();
    for (const { id, offset } of places) {
      const reading = before.get(id);
      if (!reading) continue;
      this.#readings.set(id, reading);
      const asOf = reading.offset === offset ? Date.now() : reading.at;
      ages.set(id, Math.max(0, asOf - (reading.timestamp ?? asOf)) / 1000);
    }
    return ages;
  }
}
