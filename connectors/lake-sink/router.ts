import { BadRecordError, type Logger, type SinkRecord } from '../../core/sdk/index.js';
import { ChangeRows } from './changes/rows.js';
import type { Settings } from './config.js';
import { Contents, type Shape } from './files/contents.js';
import type { PartFormats } from './files/part-formats.js';
import { type Partitioner, partitioner, usesTime } from './layout/partitioner.js';
import { recordTime, type TimeOf } from './layout/record-time.js';

/** Records of one partition that have equal placements share a file. */
export interface Placement {
  readonly topic: string;
  readonly folder: string;
  readonly shape: Shape;
}

/** Equal for equal placements. A folder's name holds no NUL, so the parts cannot run together. */
export function keyOf({ topic, folder, shape }: Placement): string {
  return `${shape.key}${folder}\0${topic}`;
}

export type SkipReason = 'tombstones skipped' | 'events with no row skipped';

/** Hears of each record that makes no row. */
export interface LeftOut {
  skip(record: SinkRecord, reason: SkipReason): void;
  /** Throws whatever is not a BadRecordError. */
  refuse(record: SinkRecord, error: unknown): void;
}

export const IGNORED: LeftOut = {
  skip() {},
  refuse(_, error) {
    if (!(error instanceof BadRecordError)) throw error;
  },
};

/** Decides what becomes of each record. It does no I/O, so the task, preview and verify all ask it. */
export class Router {
  readonly contents: Contents;
  readonly #changes: ChangeRows | undefined;
  readonly #tombstones: Settings['behavior.on.null.values'];
  readonly #timeOf: TimeOf | undefined;
  readonly #folderOf: Partitioner;
  #now = 0;
  #recent: Placement | undefined;

  constructor(settings: Settings, formats: PartFormats, log: Logger) {
    this.contents = new Contents(formats, settings, log);
    const flattens = settings['cdc.mode'] === 'apply';
    this.#changes = flattens ? new ChangeRows(settings['cdc.unavailable.value.placeholder']) : undefined;
    this.#tombstones = settings['behavior.on.null.values'];
    this.#timeOf =
      usesTime(settings) || settings['rotate.interval.ms'] > 0 ? recordTime(settings) : undefined;
    this.#folderOf = partitioner(settings, log);
  }

  get flattens(): boolean {
    return this.#changes !== undefined;
  }

  /** The records of a batch that may make rows, with change events flattened. */
  rowsOf(records: readonly SinkRecord[], leftOut: LeftOut): SinkRecord[] {
    const rows: SinkRecord[] = [];
    for (const record of records) {
      try {
        const row = this.#changes ? this.#changes.flatten(record) : record;
        if (!row) leftOut.skip(record, 'events with no row skipped');
        else if (row.value !== null || this.#tombstones === 'write') rows.push(row);
        else if (this.#tombstones === 'ignore') leftOut.skip(record, 'tombstones skipped');
        else throw tombstoneError();
      } catch (error) {
        leftOut.refuse(record, error);
      }
    }
    return rows;
  }

  /** Must see a batch's rows before `place` does. */
  observe(rows: readonly SinkRecord[]): void {
    this.#now = Date.now();
    this.contents.observe(rows);
  }

  /** A row's own time, where one is needed. Throws a BadRecordError. */
  timeOf(row: SinkRecord): number | undefined {
    return row.value === null ? undefined : this.#timeOf?.(row);
  }

  /** A run of like rows gets the same object. Throws a BadRecordError. */
  place(row: SinkRecord, time: number | undefined): Placement {
    const { topic } = row;
    const folder = this.#folderOf(row, time ?? this.#now);
    const shape = this.contents.shapeOf(row);
    const recent = this.#recent;
    if (recent?.shape === shape && recent.folder === folder && recent.topic === topic) return recent;
    return (this.#recent = { topic, folder, shape });
  }
}

function tombstoneError(): BadRecordError {
  return new BadRecordError(
    'the value is null (a tombstone), which a file cannot hold. To skip tombstones, set behavior.on.null.values to ignore.',
  );
}
