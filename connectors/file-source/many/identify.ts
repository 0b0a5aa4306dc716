import { Content } from '../content.js';
import { headPrint, holdsMark, SAMPLE_BYTES, wholeSeconds } from '../mark.js';
import { COMPRESSION, liveName } from '../rotated.js';
import { familyOf, type Listed } from './listing.js';
import type { Tracked } from './tracked.js';

/** Pairs the files of one listing with what has been read of them. */
export class Claims {
  readonly #byPath = new Map<string, Listed>();
  readonly #owners = new Map<Listed, Tracked>();
  /** All that have been orphans, so that a new file is not compared with each one. */
  readonly #families = new Map<string, Set<Tracked>>();
  /** Those whose file is not in the listing. */
  readonly orphans = new Set<Tracked>();

  constructor(files: readonly Listed[], all: Iterable<Tracked>) {
    const byId = new Map(files.map((file) => [file.id, file]));
    for (const file of files) this.#byPath.set(file.path, file);
    // An inode that was truncated can be in two marks, and the newer is the one that still holds.
    for (const tracked of [...all].sort((a, b) => (b.mark?.modified ?? 0) - (a.mark?.modified ?? 0))) {
      const file = tracked.mark ? byId.get(tracked.mark.fileId) : this.#byPath.get(tracked.path);
      if (file && !tracked.isDisplaced && !this.#owners.has(file)) this.claim(file, tracked);
      else this.#orphan(tracked);
    }
  }

  of(file: Listed): Tracked | undefined {
    return this.#owners.get(file);
  }

  has(path: string): boolean {
    return this.#byPath.has(path);
  }

  claim(file: Listed, tracked: Tracked): void {
    this.#owners.set(file, tracked);
    this.orphans.delete(tracked);
    [tracked.isDisplaced, tracked.missingSince] = [false, undefined];
  }

  displace(file: Listed, tracked: Tracked): void {
    this.#owners.delete(file);
    this.#orphan(tracked);
    tracked.isDisplaced = true;
  }

  /** What a file with an unknown inode is: a `copy` of a file that is still there, the heir of an orphan, or `new`. */
  async identify(file: Listed, content: Content, head: Buffer): Promise<Tracked | 'copy' | 'new'> {
    const name = liveName(file.path);
    const live = this.#byPath.get(name);
    if (live && live !== file && (await this.#compareWithLive(live, content, head)) === 'copy') return 'copy';
    for (const orphan of this.#orphansOf(file)) {
      const { mark } = orphan;
      if (!mark || !mayInherit(file, name, orphan)) continue;
      if (await holdsMark(content, head, mark)) return orphan;
      // Lines written between a copy and the truncation were read, and so the mark is past the copy's end.
      const isShortCopy = orphan.isDisplaced && orphan.path !== file.path && !content.isCompressed;
      if (
        isShortCopy &&
        file.size < mark.position &&
        mark.fingerprint.startsWith(headPrint(mark.position, head))
      ) {
        [orphan.mark, orphan.deliveredTo] = [undefined, file.size];
        return orphan;
      }
    }
    return 'new';
  }

  #orphan(tracked: Tracked): void {
    const family = familyOf(tracked.path);
    this.orphans.add(tracked);
    this.#families.set(family, (this.#families.get(family) ?? new Set<Tracked>()).add(tracked));
  }

  #orphansOf(file: Listed): Tracked[] {
    return [...(this.#families.get(familyOf(file.path)) ?? [])].filter((it) => this.orphans.has(it));
  }

  /** The mark is checked last, so that a truncation which makes the two differ is sure to be seen. */
  async #compareWithLive(file: Listed, other: Content, otherHead: Buffer): Promise<'copy' | 'other'> {
    const live = await Content.open(file.path);
    if (!live) return 'other';
    try {
      if (!other.isCompressed && (await startsWith(live, other, otherHead))) return 'copy';
      const tracked = this.of(file);
      if (tracked?.mark && live.opened.id === file.id) {
        if (!(await holdsMark(live, await live.read(0, SAMPLE_BYTES), tracked.mark)))
          this.displace(file, tracked);
      }
      return 'other';
    } finally {
      await live.close();
    }
  }
}

async function startsWith(live: Content, other: Content, otherHead: Buffer): Promise<boolean> {
  const from = Math.max(0, other.opened.size - SAMPLE_BYTES);
  const tail = await other.read(from, SAMPLE_BYTES);
  return (
    otherHead.equals(await live.read(0, otherHead.length)) && tail.equals(await live.read(from, tail.length))
  );
}

/** Equal bytes alone prove little: today's export may start as yesterday's did. The name must fit as well. */
function mayInherit(file: Listed, live: string, { path, mark }: Tracked): boolean {
  if (!mark) return false;
  if (file.path === path) return mark.position >= SAMPLE_BYTES;
  if (file.modified < wholeSeconds(mark.modified)) return false;
  if (live === path) return true;
  return file.compression !== undefined && !COMPRESSION.test(path) && live === liveName(path);
}
