import { posix } from 'node:path';
import type { Settings } from './config.js';

/** Readers skip a folder that starts with `_`, and no topic's name has a `+`. */
const COMMITS = '_headrace+';

export interface FileRange {
  /** The destination, which a transform may have made differ from the topic that was read. */
  readonly topic: string;
  readonly partition: number;
  readonly firstOffset: number;
  readonly lastOffset: number;
}

/** The paths of data files, which are upstream's, and of the commit records beside them. */
export class Layout {
  readonly #topicsDir: string;
  readonly #width: number;

  constructor(settings: Pick<Settings, 'topics.dir' | 'filename.offset.zero.pad.width'>) {
    this.#topicsDir = settings['topics.dir'];
    this.#width = settings['filename.offset.zero.pad.width'];
  }

  /** The deepest folder that holds everything, whatever the topics. */
  get base(): string {
    return this.#topicsDir.replace(/[^/]*\$\{topic\}.*/s, '');
  }

  /** `tags` tell apart files whose offsets are the same but mean other records. */
  dataFile(range: FileRange, tags: readonly string[], extension: string): string {
    const topic = asFileName(range.topic);
    const offsets = [range.firstOffset, range.lastOffset].map((n) => String(n).padStart(this.#width, '0'));
    const name = [topic, range.partition, ...offsets, ...tags].join('+') + extension;
    return posix.join(this.#topicsDirOf(topic), topic, `partition=${range.partition}`, name);
  }

  commitFolder(topic: string, partition: number): string {
    const name = asFileName(topic);
    return posix.join(this.#topicsDirOf(name), COMMITS, name, String(partition));
  }

  #topicsDirOf(name: string): string {
    return this.#topicsDir.split('${topic}').join(name);
  }
}

/** A legal topic name is kept. Anything else that a transform makes is escaped, so it stays one name. */
function asFileName(topic: string): string {
  if (topic === '') return '%';
  return topic.replace(/^\.\.?$|[^\w.-]+/g, (text) =>
    Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
}
