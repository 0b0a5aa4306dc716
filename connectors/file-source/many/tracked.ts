import { randomBytes } from 'node:crypto';
import type { PositionMap, SourcePosition } from '../../../core/sdk/index.js';
import type { FileState } from '../content.js';
import { fromOffset, type Mark, toOffset } from '../mark.js';

/** One file's lines, followed from name to name and from original to copy. */
export class Tracked {
  mark: Mark | undefined;
  /** Lines that end by this position need not be delivered. */
  deliveredTo = 0;
  /** Whether, when it was last read, nothing was left. */
  isDrained = false;
  /** Its inode now holds other lines. */
  isDisplaced = false;
  missingSince: number | undefined;

  private constructor(
    readonly partition: PositionMap,
    public path: string,
  ) {}

  /** Names and inodes are both used again, so neither can tell one file's position from another's. */
  static begin(path: string): Tracked {
    return new Tracked({ filename: path, id: randomBytes(8).toString('hex') }, path);
  }

  static restore(partition: PositionMap, offset: PositionMap, path: string): Tracked {
    const tracked = new Tracked(partition, path);
    const stored = fromOffset(offset, path);
    if (typeof stored === 'number') tracked.deliveredTo = stored;
    else if (stored.position > 0) [tracked.mark, tracked.isDrained] = [stored, offset.drained === true];
    return tracked;
  }

  get position(): SourcePosition {
    const offset = this.mark && { ...toOffset(this.mark), path: this.path, drained: this.isDrained };
    return { partition: this.partition, offset: offset ?? null };
  }

  hasNothingNewIn(file: FileState, isCompressed: boolean): boolean {
    const { mark } = this;
    if (mark?.fileId !== file.id || mark.modified !== file.modified) return false;
    return isCompressed ? this.isDrained : mark.position === file.size;
  }
}
