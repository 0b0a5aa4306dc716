import fs from 'node:fs/promises';
import path from 'node:path';
import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects } from 'hyparquet';
import { table } from '../output.js';

/** Reads back what the sink has published for one topic, as any reader of the folder would. */
export class LakeReader {
  readonly #dir: string;
  readonly #rowsByFile = new Map<string, number>();

  constructor(dir: string) {
    this.#dir = dir;
  }

  get files(): number {
    return this.#rowsByFile.size;
  }

  async countRows(): Promise<number> {
    const names = await fs.readdir(this.#dir, { recursive: true }).catch(() => []);
    for (const name of names.filter((each) => each.endsWith('.parquet') && !this.#rowsByFile.has(each))) {
      const { num_rows: rows } = await parquetMetadataAsync(
        await asyncBufferFromFile(path.join(this.#dir, name)),
      );
      this.#rowsByFile.set(name, Number(rows));
    }
    return [...this.#rowsByFile.values()].reduce((total, rows) => total + rows, 0);
  }

  /** The last rows of the newest file that `countRows` has seen. */
  async sample(rows: number): Promise<string> {
    const name = [...this.#rowsByFile.keys()].at(-1) ?? '';
    const read = (
      await parquetReadObjects({ file: await asyncBufferFromFile(path.join(this.#dir, name)) })
    ).slice(-rows);
    const cell = ([column, value]: [string, unknown]): string => {
      if (value instanceof Date) return value.toISOString();
      return column === 'total' ? Number(value).toFixed(2) : String(value);
    };
    return `Read back from ${name}:\n\n${table([Object.keys(read[0] ?? {}), ...read.map((row) => Object.entries(row).map(cell))])}`;
  }
}
