import fs from 'node:fs/promises';
import {
  FatalError,
  sleep,
  type SourceBatch,
  type SourceContext,
  type SourceTask,
} from '../../core/sdk/index.js';
import { ifPresent } from '../storage/if-present.js';
import { stateOf, type FileState } from './content.js';
import { explain, notFound } from './errors.js';
import { LineReader, type Piece, type Reading } from './line-reader.js';
import { locate, type Found } from './locate.js';
import { fromOffset, markAtStart, toOffset, type Mark } from './mark.js';
import { readingOf, toRecords } from './records.js';
import { rest } from './rest.js';
import { listSiblings } from './rotated.js';
import type { Settings } from './settings.js';

const POLL_MS = 100;
/** A program writes to its renamed log until it reopens the name. These are the waits for it to fall quiet. */
const QUIET_MS = { newFileInUse: 1000, newFileUnused: 5000 };
/** A file that is quiet or missing for this long is looked at less often. */
const RESTING_AFTER_MS = 5000;

/** Why a file was left: `finished` to its end, `replaced` in place, or the task is to `stop`. */
type Ending = 'finished' | 'replaced' | 'stop';

export class FileSourceTask implements SourceTask {
  readonly #settings: Settings;
  readonly #context: SourceContext;
  readonly #reading: Reading;
  #open: Found | undefined;

  constructor(settings: Settings, context: SourceContext) {
    this.#settings = settings;
    this.#context = context;
    this.#reading = readingOf(settings, context.log);
  }

  async *read(signal: AbortSignal): AsyncGenerator<SourceBatch> {
    const { file: filename, topic } = this.#settings;
    try {
      for await (const piece of this.#readFiles(signal)) {
        if (signal.aborted) return;
        if ('error' in piece) {
          this.#context.reject(piece.error, piece.input);
          continue;
        }
        yield {
          records: toRecords(piece.rows, topic),
          positions: [{ partition: { filename }, offset: toOffset(piece.mark) }],
        };
      }
    } catch (error) {
      throw explain(error, filename);
    }
  }

  async close(): Promise<void> {
    await this.#open?.content.close();
    this.#open = undefined;
  }

  /** Goes from file to file: the marked one, those rotated since, then the live one. */
  async *#readFiles(signal: AbortSignal): AsyncGenerator<Piece> {
    const { file } = this.#settings;
    const { once } = this.#context;
    const atStart = await this.#liveState();
    const offset = this.#context.position({ filename: file });
    const stored = offset ? fromOffset(offset, file) : 0;
    let deliveredTo = typeof stored === 'number' ? this.#checkBarePosition(stored, atStart) : 0;
    let mark = typeof stored === 'number' ? await this.#markBeforeLiveFile() : stored;
    // Stored at once, so that lines which are written and rotated away before the next start are found.
    if (stored === 0) yield { rows: [], mark };

    let readAt = Date.now();
    for (let finished = false, hasRead = false; !signal.aborted;) {
      const { next, lost, liveExists } = await locate(file, mark, finished);
      this.#open = next;
      if (once && !next && !liveExists && !hasRead) throw new FatalError(notFound(file));
      if (lost && !finished) this.#warnOfLostFile(mark);
      this.#context.waiting(next || liveExists ? undefined : `Waiting for ${file} to be created.`);
      if (next === undefined) {
        if (once) return;
        finished ||= lost;
        await (Date.now() - readAt < RESTING_AFTER_MS ? sleep(2 * POLL_MS, signal) : rest(file, signal));
        continue;
      }
      const isFirstFile = next.content.opened.inode === atStart?.inode;
      const reader = new LineReader(next, this.#reading, isFirstFile ? deliveredTo : 0);
      const ending = yield* once
        ? this.#readOnce(next, reader, isFirstFile && !hasRead ? atStart : undefined)
        : this.#follow(next, reader, signal);
      await this.close();
      if (ending === 'stop') return;
      if (reader.mark) [mark, finished] = [reader.mark, ending === 'finished'];
      [deliveredTo, hasRead, readAt] = [0, true, Date.now()];
    }
  }

  async *#readOnce(
    found: Found,
    reader: LineReader,
    atStart: FileState | undefined,
  ): AsyncGenerator<Piece, Ending> {
    const limit = found.isLive ? (atStart ?? found.content.opened).size : Infinity;
    const outcome = yield* reader.read(await found.content.state(), { limit, isFinal: !found.isLive });
    if (outcome === 'replaced') return outcome;
    if (!found.isLive) return 'finished';
    // If the file has grown, the bytes at the finish line are the start of a longer line.
    const state = await found.content.state();
    if (state.size === limit && (yield* reader.read(state, { limit, isFinal: true })) === 'replaced') {
      return 'replaced';
    }
    return 'stop';
  }

  async *#follow(found: Found, reader: LineReader, signal: AbortSignal): AsyncGenerator<Piece, Ending> {
    let seen: FileState | undefined;
    let seenAt = Date.now();
    let [polls, timeoutsPassed] = [0, 0];
    let waiting: string | undefined;
    while (!signal.aborted) {
      const live = await this.#liveState();
      const state = await found.content.state();
      const isUnchanged = state.size === seen?.size && state.changed === seen.changed;
      if (!isUnchanged) [seen, seenAt, polls] = [state, Date.now(), 0];
      const quietMs = Date.now() - Math.min(seenAt, state.changed);
      const isQuiet = quietMs >= this.#settings['multiline.timeout.ms'];
      const isLeft =
        found.content.isCompressed ||
        (live?.inode !== state.inode && quietMs >= QUIET_MS[live?.size ? 'newFileInUse' : 'newFileUnused']);
      const isFinal = isLeft || quietMs >= (this.#settings['file.complete.after.ms'] ?? Infinity);
      const passed = Number(isQuiet) + Number(isFinal);
      if (passed !== timeoutsPassed) [polls, timeoutsPassed] = [0, passed];
      // Times are coarse, so an unchanged file is still read now and then.
      if (isLeft || polls++ % 10 === 0) {
        if ((yield* reader.read(state, { limit: Infinity, isFinal, isQuiet })) === 'replaced')
          return 'replaced';
        if (isLeft) return 'finished';
        if (reader.unfinished !== waiting) this.#context.waiting((waiting = reader.unfinished));
      }
      if (!isUnchanged && (await found.content.state()).size !== state.size) continue;
      if (quietMs < RESTING_AFTER_MS) {
        await sleep(POLL_MS, signal);
        continue;
      }
      const until = Math.min(seenAt, state.changed) + this.#nextTimeout(quietMs);
      await rest(this.#settings.file, signal, { state, until });
      polls = 0;
    }
    return 'stop';
  }

  /** The next length of quiet that ends a record or a line. */
  #nextTimeout(quietMs: number): number {
    const timeouts = [this.#settings['multiline.timeout.ms'], this.#settings['file.complete.after.ms'] ?? 0];
    return Math.min(...timeouts.filter((ms) => ms > quietMs));
  }

  async #liveState(): Promise<FileState | undefined> {
    const stats = await ifPresent(fs.stat(this.#settings.file, { bigint: true }));
    return stats && stateOf(stats);
  }

  /** Files that were rotated before the connector first ran are not its business. */
  async #markBeforeLiveFile(): Promise<Mark> {
    return markAtStart((await listSiblings(this.#settings.file)).at(-1)?.modified ?? 0);
  }

  #checkBarePosition(position: number, live: FileState | undefined): number {
    if (position <= (live?.size ?? 0)) return position;
    this.#context.log.warn(
      `The stored position ${position} is past the end of ${this.#settings.file}, so this is another file: reading it from its start.`,
    );
    return 0;
  }

  #warnOfLostFile({ position }: Mark): void {
    this.#context.count('files.lost', 1);
    this.#context.log.warn(
      `${this.#settings.file} was replaced after ${position} bytes were read, and no rotated copy of it was found. ` +
        'Any lines it had beyond those are gone. Going on with the next file, from its start.',
    );
  }
}
