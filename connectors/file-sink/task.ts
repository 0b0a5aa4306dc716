import {
  BadRecordError,
  hasLoneSurrogate,
  toText,
  type Offsets,
  type Rejection,
  type SinkContext,
  type SinkRecord,
  type SinkTask,
} from '../../core/sdk/index.js';

const APPEND_CHARACTERS = 1024 * 1024;

export interface Output {
  /** Takes whole lines, and keeps them together. */
  append(lines: Buffer, signal: AbortSignal): Promise<void>;
  sync(): Promise<void>;
  close(): Promise<void>;
}

export function lineOf({ valueSchema, value }: SinkRecord): string | BadRecordError {
  const line = toText(valueSchema, value);
  return hasLoneSurrogate(line)
    ? new BadRecordError('The value holds half of a UTF-16 surrogate pair, which UTF-8 cannot store.')
    : line;
}

export class FileSinkTask implements SinkTask {
  readonly #output: Output;
  readonly #context: SinkContext;

  constructor(output: Output, context: SinkContext) {
    this.#output = output;
    this.#context = context;
  }

  async write(records: readonly SinkRecord[], signal: AbortSignal): Promise<void> {
    const rejections: Rejection[] = [];
    let lines = '';
    for (const record of records) {
      const line = lineOf(record);
      if (line instanceof BadRecordError) {
        rejections.push({ record, error: line });
        continue;
      }
      lines += `${line}\n`;
      if (lines.length < APPEND_CHARACTERS) continue;
      await this.#output.append(Buffer.from(lines), signal);
      lines = '';
    }
    if (lines !== '') await this.#output.append(Buffer.from(lines), signal);
    if (rejections.length > 0) await this.#context.reject(rejections);
  }

  async flush(delivered: Offsets): Promise<Offsets> {
    await this.#output.sync();
    return delivered;
  }

  close(): Promise<void> {
    return this.#output.close();
  }
}
