import { FatalError } from '../../core/sdk/index.js';
import { Content } from './content.js';
import { holdsMark, SAMPLE_BYTES, wholeSeconds, type Mark } from './mark.js';
import { isRotated, listSiblings, type Sibling } from './rotated.js';

/** A file to read, left open for the caller to close. */
export interface Found {
  readonly content: Content;
  /** Its first bytes, as they were when it was chosen. */
  readonly head: Buffer;
  readonly isLive: boolean;
  /** Undefined for a file to read from its start. */
  readonly resumeAt: Mark | undefined;
}

export interface Located {
  /** Undefined while there is nothing to read. */
  readonly next: Found | undefined;
  /** The marked file is nowhere to be found. */
  readonly lost: boolean;
  readonly liveExists: boolean;
}

interface Sampled {
  readonly content: Content;
  readonly head: Buffer;
}

/**
 * Decides what to read after `mark`: the rest of the marked file wherever it now is, else the oldest file
 * rotated since, else the live file. `finished` says that the marked file had been read to its end.
 */
export async function locate(file: string, mark: Mark, finished: boolean): Promise<Located> {
  for (;;) {
    const search = new Search(file, mark, finished);
    let located: Located | undefined;
    try {
      located = await search.run();
      if (located) return located;
    } finally {
      await search.closeAllBut(located?.next?.content);
    }
  }
}

class Search {
  readonly #opened: Content[] = [];

  constructor(
    private readonly file: string,
    private readonly mark: Mark,
    private readonly finished: boolean,
  ) {}

  /** Undefined if a rotation fell within the search, which then proves nothing. */
  async run(): Promise<Located | undefined> {
    // The live file is sampled first: a rotation before this shows in the listing, and one after it in the sample.
    const live = await this.#sample(this.file, false);
    const siblings = await listSiblings(this.file);
    if (live && live.content.opened.id === this.mark.fileId && (await this.#holdsMark(live))) {
      const copy = await this.#findPartedCopy(live, siblings);
      return {
        next: { ...(copy ?? live), isLive: !copy, resumeAt: this.mark },
        lost: false,
        liveExists: true,
      };
    }
    const located = await this.#choose(live, siblings);
    const names = (files: Sibling[]): string =>
      files
        .map(({ path, inode }) => `${path}:${inode}`)
        .sort()
        .join();
    return names(await listSiblings(this.file)) === names(siblings) ? located : undefined;
  }

  async closeAllBut(kept: Content | undefined): Promise<void> {
    for (const content of this.#opened) if (content !== kept) await content.close();
  }

  async #choose(live: Sampled | undefined, siblings: Sibling[]): Promise<Located> {
    const { mark } = this;
    const liveExists = live !== undefined;
    const resume = (sampled: Sampled): Located => ({
      next: { ...sampled, isLive: sampled === live, resumeAt: mark },
      lost: false,
      liveExists,
    });
    const anchor = this.finished ? siblings.find((sibling) => this.#isUnchanged(sibling)) : undefined;
    if (anchor === undefined && mark.position > 0) {
      const moved = await this.#findMarked(siblings);
      if (moved) return resume(moved);
      // Restored or rewritten, it is the same file. But a few equal bytes, such as a header, do not show that.
      if (live && mark.position >= SAMPLE_BYTES && (await this.#holdsMark(live))) return resume(live);
    }
    const lost = anchor === undefined && mark.position > 0;
    const later = anchor
      ? siblings.slice(siblings.indexOf(anchor) + 1)
      : siblings.filter((it) => this.#isLater(it));
    for (const sibling of later.filter((it) => isRotated(this.file, it, anchor))) {
      const sampled = await this.#sampleSibling(sibling);
      if (sampled?.head.length)
        return { next: { ...sampled, isLive: false, resumeAt: undefined }, lost, liveExists };
    }
    return {
      next: live?.head.length ? { ...live, isLive: true, resumeAt: undefined } : undefined,
      lost,
      liveExists,
    };
  }

  #isUnchanged({ id, modified, size, compression }: Sibling): boolean {
    const { mark } = this;
    return (
      id === mark.fileId &&
      modified === mark.modified &&
      (compression !== undefined || size === mark.position)
    );
  }

  /** A file that cannot be looked into may be the marked one, and so cannot be passed over. */
  #isLater(sibling: Sibling): boolean {
    const mayBeMarked = !canRead(sibling) && !this.finished && this.mark.position > 0;
    return mayBeMarked
      ? sibling.modified >= wholeSeconds(this.mark.modified)
      : sibling.modified > this.mark.modified;
  }

  /** Several files can match a short mark. The same inode is surest; then the oldest that is no older than it. */
  async #findMarked(siblings: Sibling[]): Promise<Sampled | undefined> {
    const { fileId, modified } = this.mark;
    const candidates = new Set([
      ...siblings.filter((sibling) => sibling.id === fileId),
      ...siblings.filter((sibling) => sibling.modified >= modified),
      ...siblings.filter((sibling) => sibling.modified >= wholeSeconds(modified)).reverse(),
    ]);
    for (const sibling of candidates) {
      if (!canRead(sibling) || !(sibling.id === fileId || isRotated(this.file, sibling))) continue;
      const sampled = await this.#sampleSibling(sibling);
      if (sampled && (await this.#holdsMark(sampled))) return sampled;
      await sampled?.content.close();
    }
    return undefined;
  }

  /** A truncated file that got the same header again still matches a mark at that header. Its copy gives it away. */
  async #findPartedCopy(live: Sampled, siblings: Sibling[]): Promise<Sampled | undefined> {
    if (this.mark.position >= SAMPLE_BYTES) return undefined;
    const copy = await this.#findMarked(siblings.filter(({ modified }) => modified > this.mark.modified));
    return copy && !copy.head.equals(live.head.subarray(0, copy.head.length)) ? copy : undefined;
  }

  #holdsMark({ content, head }: Sampled): Promise<boolean> {
    return holdsMark(content, head, this.mark);
  }

  async #sampleSibling(sibling: Sibling): Promise<Sampled | undefined> {
    if (canRead(sibling)) return this.#sample(sibling.path, sibling.compression === 'gz');
    throw new FatalError(
      `${sibling.path} may hold lines of ${this.file} that were not read, and only gzip can be decompressed here. ` +
        'Decompress it, or move it away to go on without it.',
    );
  }

  async #sample(path: string, gzip: boolean): Promise<Sampled | undefined> {
    const content = await Content.open(path, { gzip });
    if (content === undefined) return undefined;
    this.#opened.push(content);
    return { content, head: await content.read(0, SAMPLE_BYTES) };
  }
}

function canRead({ compression }: Sibling): boolean {
  return compression === undefined || compression === 'gz';
}
