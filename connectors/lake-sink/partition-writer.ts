import type { Schema, SinkRecord } from '../../core/sdk/index.js';
import type { SealedFile, Series } from './commit/series.js';
import type { MemoryMeter } from './format.js';
import type { Lake } from './lake.js';
import { OpenFile } from './open-file.js';
import { fingerprint } from './schema/fingerprint.js';

/**
 * The records of one partition since its last commit: a file for each destination topic and schema.
 * They are committed together, so that one offset divides what is in the lake from what is not.
 */
export class PartitionWriter {
  readonly #lake: Lake;
  readonly #series: Series;
  readonly #partition: number;
  readonly #memory: MemoryMeter;
  readonly files = new Map<string, OpenFile>();
  #recent: { readonly topic: string; readonly schema: Schema; readonly file: OpenFile } | undefined;

  /** Everything before this is committed, in an open file, skipped or rejected. */
  nextOffset: number;
  records = 0;
  /** The record time of the first open record. */
  startTime = 0;
  /** When the clock closes the open files. */
  closesAt = Infinity;
  committedAt = -Infinity;

  constructor(lake: Lake, series: Series, partition: number, memory: MemoryMeter) {
    this.#lake = lake;
    this.#series = series;
    this.#partition = partition;
    this.#memory = memory;
    this.nextOffset = series.nextOffset ?? 0;
  }

  get committedOffset(): number | undefined {
    return this.#series.nextOffset;
  }

  get retainedBytes(): number {
    let bytes = 0;
    for (const file of this.files.values()) bytes += file.encoder.retainedBytes;
    return bytes;
  }

  /** Returns the retained bytes of the file that the record began, or 0. Throws a BadRecordError, leaving no trace. */
  append({ topic, value, stored }: SinkRecord, schema: Schema): number {
    const recent = this.#recent;
    if (recent?.schema === schema && recent.topic === topic) {
      recent.file.append(value, stored.offset);
      this.records++;
      return 0;
    }

    const key = `${fingerprint(schema)}${topic}`;
    const known = this.files.get(key);
    const file =
      known ?? new OpenFile(topic, this.#lake.format.open(schema, this.#memory), this.#series.stage());
    try {
      file.append(value, stored.offset);
    } catch (error) {
      if (!known) file.encoder.drain();
      throw error;
    }
    this.files.set(key, file);
    this.#recent = { topic, schema, file };
    this.records++;
    return known ? 0 : file.encoder.retainedBytes;
  }

  /** Returns the number of files that it made visible. */
  async commit(signal: AbortSignal): Promise<number> {
    if (this.nextOffset <= (this.committedOffset ?? 0)) return 0;
    const sealed: SealedFile[] = [];
    for (const file of this.files.values()) sealed.push(await file.seal(this.#partition));
    signal.throwIfAborted();
    // From here on a manifest may name the files, so `discard` must not find them.
    this.#forget();
    await this.#series.commit(sealed, this.nextOffset);
    this.committedAt = Date.now();
    return sealed.length;
  }

  async discard(): Promise<void> {
    const files = [...this.files.values()];
    this.#forget();
    // Whatever cannot be removed now is removed by the next owner.
    await Promise.allSettled(files.map((file) => this.#lake.store.remove(file.staged.path)));
  }

  #forget(): void {
    this.files.clear();
    this.#recent = undefined;
    this.records = 0;
    this.closesAt = Infinity;
  }
}
