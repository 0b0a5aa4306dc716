import type { SerializedRecord } from '../client.js';
import { LinkProducer } from '../link/producer.js';
import type { Patience } from './brokers.js';
import type { Client } from './client.js';
import { PlainWriter } from './plain-writer.js';
import { WritableTopics } from './topic-limits.js';

const MAX_IDLE_WRITERS = 32;

interface Line {
  readonly writer: PlainWriter;
  last: Promise<unknown>;
  waiting: number;
}

/** The main thread's writes. Each topic's keep their order, and one that has too few replicas holds up no other. */
export class OwnWrites {
  readonly #client: Client;
  readonly #topics: WritableTopics;
  readonly #lines = new Map<string, Line>();

  constructor(client: Client) {
    this.#client = client;
    this.#topics = new WritableTopics(client);
  }

  async write(records: readonly SerializedRecord[], patience: Patience): Promise<void> {
    if (!records[0]) return;
    const { topic } = records[0];
    const line = this.#lines.get(topic) ?? {
      writer: new PlainWriter(this.#client),
      last: Promise.resolve(),
      waiting: 0,
    };
    const producer = new LinkProducer(
      {
        prepareTopics: (wanted) => this.#topics.prepare(wanted, patience),
        append: (chunks) => line.writer.write(chunks, patience),
      },
      { admitsNoTime: true },
    );
    this.#lines.set(topic, line);
    line.waiting++;
    const written = line.last.then(() => producer.send(records));
    line.last = written.catch(() => {});
    try {
      await written;
    } finally {
      if (--line.waiting === 0 && this.#lines.size > MAX_IDLE_WRITERS) this.#lines.delete(topic);
    }
  }
}
