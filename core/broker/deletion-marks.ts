import path from 'node:path';
import type { Disk } from '../log/disk.js';

const SUFFIX = '.deleted';

/** A topic is deleted from the moment that `<id>.deleted` exists. The file is empty, so a full disk has room for it. */
export class DeletionMarks {
  readonly #disk: Disk;
  readonly #dataDir: string;

  constructor(disk: Disk, dataDir: string) {
    this.#disk = disk;
    this.#dataDir = dataDir;
  }

  async topicIds(): Promise<string[]> {
    const names = await this.#disk.list(this.#dataDir);
    return names.filter((name) => name.endsWith(SUFFIX)).map((name) => name.slice(0, -SUFFIX.length));
  }

  async add(topicId: string): Promise<void> {
    try {
      await (await this.#disk.open(this.#file(topicId), 'create')).close();
      await this.#disk.syncDir(this.#dataDir);
    } catch (error) {
      // The topic goes on taking records, which the next start must not remove.
      await this.remove(topicId);
      throw error;
    }
  }

  /** Only once the catalogue no longer lists the topic. */
  remove(topicId: string): Promise<void> {
    return this.#disk.remove(this.#file(topicId));
  }

  #file(topicId: string): string {
    return path.join(this.#dataDir, `${topicId}${SUFFIX}`);
  }
}
