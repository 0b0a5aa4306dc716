import type { SinkRecord } from '../../../core/sdk/index.js';
import type { Series } from '../commit/series.js';
import { concurrently } from '../concurrently.js';
import { keyOf, type Placement } from '../router.js';
import type { Spillable, Usage } from './budget.js';
import { checkedRows, type Part } from './contents.js';
import { EncodedFile } from './encoded-file.js';
import { OpenFile } from './open-file.js';
import { Shelf } from './shelf.js';

/** A task encodes this many files as their records come, and one more for each further partition. */
const MAX_ENCODING = 64;

/**
 * The records of one partition since its last commit: a file for each destination topic, folder and schema.
 * They are committed together, so that one offset divides what is in the lake from what is not.
 */
export class PartitionWriter {
  readonly series: Series;
  readonly #usage: Usage;
  readonly #files = new Map<string, OpenFile>();
  #encoding: OpenFile[] = [];
  #staged: string[] = [];
  #shelf: Shelf | undefined;
  #recent: { readonly place: Placement; readonly file: OpenFile } | undefined;

  /** Everything before this is committed, in an open file, skipped or rejected. */
  nextOffset: number;
  records = 0;
  /** The record time of the first open record that has one. */
  startTime: number | undefined;
  /** When the clock closes the open files. */
  closesAt = Infinity;
  committedAt = -Infinity;

  constructor(series: Series, usage: Usage) {
    this.series = series;
    this.#usage = usage;
    this.nextOffset = series.nextOffset ?? 0;
  }

  get isAhead(): boolean {
    return this.records > 0 || this.nextOffset > (this.series.nextOffset ?? 0);
  }

  get retainedBytes(): number {
    let bytes = 0;
    for (const file of this.#files.values()) bytes += file.retainedBytes;
    return bytes;
  }

  get buffers(): Spillable[] {
    return [...this.#encoding.flatMap(({ encoded }) => encoded), ...(this.#shelf ? [this.#shelf] : [])];
  }

  /** Returns the file that took the record. Throws a BadRecordError, leaving no trace. */
  append(record: SinkRecord, place: Placement): OpenFile {
    if (this.#recent?.place !== place) {
      const key = keyOf(place);
      const file = this.#files.get(key);
      if (!file) return this.#begin(key, record, place);
      this.#recent = { place, file };
    }
    const { file } = this.#recent;
    const before = file.offsets.heldBytes;
    file.append(record);
    this.#usage.retained += file.offsets.heldBytes - before;
    this.records++;
    return file;
  }

  /** Returns the number of files that it made visible. */
  async commit(signal: AbortSignal): Promise<number[]> {
    if (!this.isAhead) return [];
    const sealed = await concurrently(this.#files.values(), (file) => {
      signal.throwIfAborted();
      return file.seal();
    });
    signal.throwIfAborted();
    // From here on a manifest may name the files, so `discard` must not remove them.
    await this.#forget();
    await this.series.commit(sealed, this.nextOffset);
    this.committedAt = Date.now();
    return sealed.flatMap(({ parts }) => parts.map(({ bytes }) => bytes));
  }

  async discard(): Promise<void> {
    const staged = this.#staged;
    await this.#forget();
    // Whatever cannot be removed now is removed by the next owner.
    await this.series.abandon(staged).catch(() => {});
  }

  readonly #encode = (part: Part): EncodedFile => {
    const file = new EncodedFile(part, this.series.stage(), this.#usage);
    this.#staged.push(file.staged.path);
    return file;
  };

  #begin(key: string, record: SinkRecord, place: Placement): OpenFile {
    // Before anything is made, so that a run of bad records leaves nothing behind.
    checkedRows(record, place.shape);
    const waits = this.#usage.encoding >= MAX_ENCODING && this.#files.size > 0;
    const file = new OpenFile(
      place,
      this.#encode,
      waits ? (this.#shelf ??= new Shelf(this.#usage)) : undefined,
    );
    file.append(record);
    this.#files.set(key, file);
    if (!waits) {
      this.#encoding.push(file);
      this.#usage.encoding++;
    }
    this.#usage.retained += file.retainedBytes;
    this.records++;
    return file;
  }

  async #forget(): Promise<void> {
    const shelf = this.#shelf;
    this.#usage.encoding -= this.#encoding.length;
    this.#files.clear();
    this.#encoding = [];
    this.#staged = [];
    this.#shelf = this.#recent = this.startTime = undefined;
    this.records = 0;
    this.closesAt = Infinity;
    await shelf?.close();
  }
}
