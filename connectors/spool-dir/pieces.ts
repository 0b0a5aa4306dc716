import type { Schema } from '../../core/sdk/index.js';
import type { Content } from '../file-source/content.js';
import { UnreadableFile } from '../file-source/errors.js';
import type { FormatFactory, Row } from '../file-source/format/format.js';
import { LineReader, type Piece } from '../file-source/line-reader.js';
import type { Mark } from '../file-source/mark.js';
import type { FolderSettings } from './settings.js';

const BYTES: Schema = { type: 'bytes' };

/** What sets one of the connectors apart. */
export interface Kind {
  /** What upstream's offset counts. */
  readonly counts: 'lines' | 'records';
  readonly format: FormatFactory | 'binary' | undefined;
}

export interface Opened {
  readonly content: Content;
  readonly head: Buffer;
  readonly resumeAt: Mark | undefined;
}

/** Reads a file to its end. A last record with no newline is given only if the file has not changed meanwhile. */
export async function* piecesOf(
  opened: Opened,
  { format }: Kind,
  settings: FolderSettings,
  isStill: () => Promise<boolean>,
): AsyncGenerator<Piece | { rows: readonly Row[]; mark?: undefined }> {
  const { content } = opened;
  const { 'batch.size': batchSize, 'max.line.bytes': maxBytes, 'file.charset': charset } = settings;
  if (format === 'binary') {
    const value = await content.read(
      0,
      content.isCompressed ? maxBytes + 1 : Math.min(content.opened.size, maxBytes + 1),
    );
    if (value.length > maxBytes) {
      throw new UnreadableFile(`${content.path} is longer than ${maxBytes} bytes. Raise max.line.bytes.`);
    }
    if (value.length > 0 && (await isStill()))
      yield { rows: [{ key: null, keySchema: null, value, valueSchema: BYTES, line: 0 }] };
    return;
  }
  const reader = new LineReader(opened, { batchSize, maxBytes, charset, format });
  if (!content.isCompressed) {
    const outcome = yield* reader.read(content.opened, { limit: content.opened.size, isFinal: false });
    if (outcome === 'replaced' || !(await isStill())) return;
  }
  yield* reader.read(content.opened, {
    limit: content.isCompressed ? Infinity : content.opened.size,
    isFinal: true,
  });
}
