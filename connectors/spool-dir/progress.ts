import type { PositionMap, SourcePosition } from '../../core/sdk/index.js';
import type { FileState } from '../file-source/content.js';
import { fromOffset, type Mark, toOffset } from '../file-source/mark.js';

/** How far a file has been read. */
export interface Progress {
  /** Upstream's: the number of the last line, or the index of the last JSON value. */
  readonly offset: number;
  /** It was imported or edited, and so says nothing about which file it is of. */
  readonly isBare?: boolean;
  readonly mark?: Mark | undefined;
  /** The file as it was when it had been read to its end. */
  readonly done?: Omit<FileState, 'inode'> | undefined;
}

export function toPosition(fileName: string, progress: Progress | undefined): SourcePosition {
  if (!progress) return { partition: { fileName }, offset: null };
  const { offset, mark, done } = progress;
  return {
    partition: { fileName },
    offset: {
      offset,
      marked_offset: offset,
      ...(mark && toOffset(mark)),
      ...(done && { done: [done.id, done.size, done.modified, done.changed].join(' ') }),
    },
  };
}

export function fromStored(stored: PositionMap, fileName: string): Progress {
  const offset = typeof stored.offset === 'number' ? stored.offset : -1;
  if (stored.marked_offset !== offset) return { offset, isBare: true };
  const mark = stored.position === undefined ? undefined : fromOffset(stored, fileName);
  const [id, ...numbers] = typeof stored.done === 'string' ? stored.done.split(' ') : [];
  const [size = 0, modified = 0, changed = 0] = numbers.map(Number);
  return {
    offset,
    mark: typeof mark === 'object' ? mark : undefined,
    done: id === undefined ? undefined : { id, size, modified, changed },
  };
}
