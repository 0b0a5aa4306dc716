import { hash } from 'node:crypto';
import { FatalError, type PositionMap } from '../../core/sdk/index.js';
import type { Content } from './content.js';

/** How many bytes, at the start of a file and just before a position, tell that file from another. */
export const SAMPLE_BYTES = 1024;

/** A place in a file, with enough about the file to find it again under any name, copied or compressed. */
export interface Mark {
  readonly position: number;
  /** The count of lines before the position. */
  readonly lines: number;
  /** The position is inside a line that was too long, and the rest of that line is to be skipped. */
  readonly skipping: boolean;
  readonly fingerprint: string;
  readonly fileId: string;
  /** When the file was last written, as seen before it was read. Files rotated since are no older. */
  readonly modified: number;
  /** What the format learnt from the lines before the position, such as a CSV's header. */
  readonly layout?: string | undefined;
}

/** Before any line, and after the rotated files that were last written by `modified`. */
export function markAtStart(modified: number): Mark {
  return { position: 0, lines: 0, skipping: false, fingerprint: '0:', fileId: '', modified };
}

/** The part of a fingerprint that the start of the file decides. `head` may reach past the position. */
export function headPrint(position: number, head: Buffer): string {
  return `${position}:${digest(head.subarray(0, position))}:`;
}

export function fingerprint(position: number, head: Buffer, before: Buffer): string {
  return headPrint(position, head) + digest(before);
}

/** Whether a file, which starts with `head`, has the bytes that were read up to the mark. */
export async function holdsMark(content: Content, head: Buffer, mark: Mark): Promise<boolean> {
  const { position, fingerprint: wanted } = mark;
  if (!wanted.startsWith(headPrint(position, head))) return false;
  const length = Math.min(position, SAMPLE_BYTES);
  return fingerprint(position, head, await content.read(position - length, length)) === wanted;
}

/** Some compressors keep only the seconds of a time. */
export function wholeSeconds(micros: number): number {
  return micros - (micros % 1_000_000);
}

function digest(bytes: Buffer): string {
  return hash('sha256', bytes, 'base64url').slice(0, 16);
}

export function toOffset(mark: Mark): PositionMap {
  const { position, lines, skipping, fingerprint, fileId, modified, layout } = mark;
  return {
    position,
    lines,
    fingerprint,
    file_id: fileId,
    modified,
    ...(skipping && { skipping }),
    ...(layout !== undefined && { layout }),
  };
}

/** A bare number for an offset that was imported or edited, and so says nothing reliable about its file. */
export function fromOffset(offset: PositionMap, file: string): Mark | number {
  const { position, lines, fingerprint, file_id: fileId, modified } = offset;
  if (typeof position !== 'number' || !Number.isSafeInteger(position) || position < 0) {
    throw new FatalError(
      `The stored offset for ${file} needs a "position" that is a whole number from 0. Correct or reset the connector's offsets.`,
    );
  }
  const layout = typeof offset.layout === 'string' ? offset.layout : undefined;
  const intact = typeof fingerprint === 'string' && fingerprint.startsWith(`${position}:`);
  return intact && typeof lines === 'number' && typeof fileId === 'string' && typeof modified === 'number'
    ? { position, lines, skipping: offset.skipping === true, fingerprint, fileId, modified, layout }
    : position;
}
