import { posix } from 'node:path';
import { FatalError, perName } from '../../../core/sdk/index.js';
import type { Family } from '../family.js';
import { type LayoutSettings, TOPIC_VARIABLE } from './config.js';
import { asFileName } from './names.js';

/** Readers skip a folder that starts with `_`, and no topic's name has a `+`. */
const COMMITS = '_headrace+';

export interface FileRange {
  /** The destination, which a transform may have made differ from the topic that was read. */
  readonly topic: string;
  /** What the partitioner chose. */
  readonly folder: string;
  readonly partition: number;
  readonly firstOffset: number;
  readonly lastOffset: number;
}

/** The paths of data files, which are upstream's, and of the commit records beside them. */
export class Layout {
  /** The deepest folder that holds everything, whatever the topics. */
  readonly base: string;
  /** The rest of topics.dir, from its first folder with a variable. */
  readonly #template: string;
  readonly #settings: LayoutSettings;
  readonly #family: Family;
  readonly #run: string;

  /** `run` is the folder of the present run, if runs have folders. */
  constructor(settings: LayoutSettings, family: Family, run = '') {
    this.base = settings['topics.dir'].replace(/[^/]*\$\{.*/s, '');
    this.#template = settings['topics.dir'].slice(this.base.length);
    this.#settings = settings;
    this.#family = family;
    this.#run = run;
  }

  /** Whether topics.dir gives each topic, and its commits, a place of its own. */
  get variesByTopic(): boolean {
    return this.#template !== '';
  }

  get runRecords(): string {
    return posix.join(this.base, COMMITS, '+runs');
  }

  commitFolder(topic: string, partition: number): string {
    return posix.join(this.base, this.#filled(topic), COMMITS, asFileName(topic), String(partition));
  }

  topicFolder(topic: string): string {
    return posix.join(this.base, this.#run, this.#filled(topic), asFileName(topic));
  }

  /** The folder of the topic that has this data file, in whichever run it was written. */
  topicFolderOf(path: string, topic: string): string {
    const tail = `/${posix.join(this.#filled(topic), asFileName(topic))}/`;
    const start = `/${path}`.indexOf(tail, this.base.replace(/\/$/, '').length);
    return start < 0 ? posix.dirname(path) : path.slice(0, start + tail.length - 2);
  }

  /** `tags` tell apart files whose offsets are the same but mean other records. */
  dataFile(range: FileRange, tags: readonly string[], extension: string): string {
    const { 'file.delim': delimiter, 'filename.offset.zero.pad.width': width } = this.#settings;
    const topic = asFileName(range.topic);
    const ends = this.#family.follows === 's3' ? [range.firstOffset] : [range.firstOffset, range.lastOffset];
    const offsets = ends.map((offset) => String(offset).padStart(width, '0'));
    const name = [topic, range.partition, ...offsets, ...tags].join(delimiter) + extension;
    return posix.join(this.topicFolder(range.topic), range.folder, name);
  }

  /** What a file's name says, if it is like those of `dataFile`. */
  readName(name: string, topic: string): { partition: number; firstOffset: number } | undefined {
    const delimiter = this.#settings['file.delim'];
    const prefix = asFileName(topic) + delimiter;
    const [partition = '', first = ''] = name.startsWith(prefix)
      ? name.slice(prefix.length).split(delimiter)
      : [];
    const isOurs = /^\d+$/.test(partition) && /^\d/.test(first);
    return isOurs ? { partition: Number(partition), firstOffset: parseInt(first) } : undefined;
  }

  readonly #filled = perName((topic): string => {
    const pattern = this.#settings['topic.capture.groups.regex'];
    const groups = pattern?.groups(topic);
    if (pattern && !groups) {
      throw new FatalError(
        `Topic "${topic}" does not match topic.capture.groups.regex. Widen that pattern, or leave the topic out.`,
      );
    }
    const filled = this.#template.replace(TOPIC_VARIABLE, (_, name: string) =>
      asFileName(name === 'topic' ? topic : (groups?.[Number(name)] ?? '')),
    );
    // Two harmless pieces can join into "..".
    return filled.replace(/(?<=^|\/)\.\.(?=\/|$)/g, asFileName);
  });
}
