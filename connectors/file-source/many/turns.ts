import type { Schema, SourceBatch, SourceContext } from '../../../core/sdk/index.js';
import { Content, type FileState } from '../content.js';
import { LineReader, type Reading } from '../line-reader.js';
import { SAMPLE_BYTES } from '../mark.js';
import { readingOf, toRecords } from '../records.js';
import { liveName } from '../rotated.js';
import type { Settings } from '../settings.js';
import type { Claims } from './identify.js';
import type { Listed } from './listing.js';
import { Tracked } from './tracked.js';

const TEXT: Schema = { type: 'string' };
const TURN_BYTES = 8 * 1024 * 1024;
/** A program writes to its renamed log until it reopens the name. */
const ROTATED_QUIET_MS = 5000;

type Stage = 'growing' | 'quiet' | 'final';

/** A file that has something left in it is opened again only once it has changed or reached another stage. */
export interface Visit {
  readonly seen?: FileState;
  readonly stage?: Stage;
  readonly waiting?: string | undefined;
}

/** `more`: the file wants another turn at once. */
type Turn = AsyncGenerator<SourceBatch, Visit | 'more' | undefined>;

/** Reads one file of many for a while. */
export class Turns {
  readonly #reading: Reading;

  constructor(
    private readonly settings: Settings,
    private readonly context: SourceContext,
    private readonly all: Set<Tracked>,
    private readonly rotatedBefore: number,
  ) {
    this.#reading = readingOf(settings, context.log);
  }

  async *take(file: Listed, claims: Claims, last: Visit | undefined): Turn {
    const known = claims.of(file);
    const gzip = file.compression === 'gz';
    if (known && known.path !== file.path && known.hasNothingNewIn(file, gzip)) {
      known.path = file.path;
      yield { records: [], positions: [known.position] };
    }
    if (known ? known.hasNothingNewIn(file, gzip) : file.size === 0 || file.isTwin) return undefined;
    if (!known && !file.matches && file.modified <= this.rotatedBefore && claims.orphans.size === 0)
      return undefined;
    if (file.compression && !gzip) {
      this.context.log.warnOnce(
        file.compression,
        `Passing over ${file.path} and its like: only gzip can be decompressed.`,
      );
      return undefined;
    }
    const stage = this.#stageOf(file, known, claims);
    const isUnchanged = last?.seen?.size === file.size && last.seen.changed === file.changed;
    if (isUnchanged && (last.stage === stage || last.stage === 'final')) return last;

    const content = await Content.open(file.path, { gzip });
    try {
      if (content?.opened.id !== file.id) return 'more';
      const head = await content.read(0, SAMPLE_BYTES);
      for (let tracked = known; ; tracked = undefined) {
        tracked ??= await this.#adopt(file, content, head, claims);
        if (!tracked) return undefined;
        const result = yield* this.#read(file, content, head, tracked, stage);
        if (result !== 'replaced') return result;
        claims.displace(file, tracked);
        // Its copy is to be found and finished first, unless this listing is the only one.
        if (!this.context.once || tracked !== known) return 'more';
      }
    } finally {
      await content?.close();
    }
  }

  #stageOf(file: Listed, tracked: Tracked | undefined, claims: Claims): Stage {
    if (this.context.once || file.compression) return 'final';
    const quietMs = Date.now() - file.changed;
    const live = liveName(file.path);
    const isRotated = live !== file.path && (claims.has(live) || tracked?.partition.filename === live);
    if (isRotated && quietMs >= ROTATED_QUIET_MS) return 'final';
    if (quietMs >= (this.settings['file.complete.after.ms'] ?? Infinity)) return 'final';
    return quietMs >= this.settings['multiline.timeout.ms'] ? 'quiet' : 'growing';
  }

  async #adopt(file: Listed, content: Content, head: Buffer, claims: Claims): Promise<Tracked | undefined> {
    const found = await claims.identify(file, content, head);
    if (found === 'copy') return undefined;
    if (found === 'new' && !file.matches && file.modified <= this.rotatedBefore) return undefined;
    const tracked = found === 'new' ? Tracked.begin(file.path) : found;
    this.all.add(tracked);
    claims.claim(file, tracked);
    return tracked;
  }

  async *#read(
    file: Listed,
    content: Content,
    head: Buffer,
    tracked: Tracked,
    stage: Stage,
  ): AsyncGenerator<SourceBatch, Visit | 'more' | 'replaced'> {
    const { opened, isCompressed } = content;
    const deliveredTo = isCompressed || tracked.deliveredTo <= file.size ? tracked.deliveredTo : 0;
    const reader = new LineReader({ content, head, resumeAt: tracked.mark }, this.#reading, deliveredTo);
    const headers = [{ key: 'file.path', schema: TEXT, value: file.path }];
    const turnEnd = isCompressed || this.context.once ? Infinity : (tracked.mark?.position ?? 0) + TURN_BYTES;
    // If the file has grown since it was listed, the bytes at the limit may be the start of a longer line.
    const isStill = opened.size === file.size;
    const pieces = reader.read(opened, {
      limit: isCompressed ? Infinity : file.size,
      isFinal: isCompressed || (isStill && stage === 'final'),
      isQuiet: isStill && stage === 'quiet',
    });
    let step = await pieces.next();
    for (; !step.done; step = await pieces.next()) {
      if ('error' in step.value) {
        this.context.reject(step.value.error, step.value.input);
        continue;
      }
      const { rows, mark } = step.value;
      [tracked.mark, tracked.path, tracked.deliveredTo] = [mark, file.path, 0];
      tracked.isDrained = !isCompressed && mark.position >= opened.size;
      yield { records: toRecords(rows, this.settings.topic, headers), positions: [tracked.position] };
      if (mark.position >= turnEnd) return 'more';
    }
    if (step.value === 'replaced') return step.value;
    tracked.isDrained = isCompressed || tracked.mark?.position === opened.size;
    if (isCompressed) yield { records: [], positions: [tracked.position] };
    return { seen: file, stage, waiting: reader.unfinished };
  }
}
