import path from 'node:path';
import pLimit from 'p-limit';
import type { Disk } from '../log/disk.js';
import type { Checkpoint } from '../log/recovery.js';
import { JsonFile } from './json-file.js';
import type { Topic } from './topic.js';

/** By topic id and partition number, so that a topic made again inherits nothing. */
type Stored = Record<string, Checkpoint | undefined>;

/** Every partition's checkpoint, in one file. It may lag behind the logs, but is never ahead of them. */
export class Checkpoints {
  readonly #file: JsonFile<Stored>;
  readonly #lane = pLimit(1);
  #stored: Stored = {};

  constructor(disk: Disk, dataDir: string) {
    this.#file = new JsonFile(disk, path.join(dataDir, 'checkpoints.json'));
  }

  async load(): Promise<void> {
    this.#stored = (await this.#file.read()) ?? {};
  }

  of(topic: Topic, partition: number): Checkpoint | undefined {
    return this.#stored[`${topic.id}/${partition}`];
  }

  save(topics: () => Iterable<Topic>): Promise<void> {
    return this.#lane(async () => {
      const stored: Stored = {};
      for (const topic of topics()) {
        topic.partitions.forEach((log, partition) => {
          // A partition that did not open keeps its checkpoint, or the next start would take the damage for a torn tail.
          stored[`${topic.id}/${partition}`] =
            log instanceof Error ? this.of(topic, partition) : log.checkpoint;
        });
      }
      await this.#file.write(stored);
      this.#stored = stored;
    });
  }
}
