import { getField, stringifyJson } from '../../../core/sdk/index.js';
import type { Change } from '../change.js';
import type { Column, Statement } from '../database.js';
import type { Cell } from '../values/column-type.js';
import { cellText } from '../values/texts.js';
import type { Surroundings } from './surroundings.js';

/** In hexadecimal, by column. */
type StoredValues = ReadonlyMap<string, string | null>;

const MAX_HELD_BYTES = 32 << 20;
const ENTRY_BYTES = 500;
/** The placeholder stands only for values of any length. */
const MAY_BE_KEPT = new Set<Column['type']['family']>(['text', 'json', 'hstore', 'bytes', 'array', 'any']);

/**
 * A change of key is a delete and then a create, in which a long value may be the placeholder. So the row's long
 * values are read before the delete, and held for the create.
 */
export class MovedRows {
  readonly #around: Surroundings;
  readonly #held = new Map<string, { values: StoredValues; bytes: number }>();
  #bytes = 0;

  constructor(around: Surroundings) {
    this.#around = around;
  }

  async hold(change: Change, statement: Statement, key: readonly Cell[]): Promise<void> {
    const values = await this.#read(statement, key);
    if (!values) return;
    const id = idOf(change, statement, key);
    const bytes = [...values.values()].reduce((sum, hex) => sum + (hex?.length ?? 0), ENTRY_BYTES);
    this.#forget(id);
    for (const oldest of this.#held.keys()) {
      if (this.#bytes + bytes <= MAX_HELD_BYTES) break;
      this.#forget(oldest);
    }
    this.#held.set(id, { values, bytes });
    this.#bytes += bytes;
  }

  /** The cells of these columns in the row that had this key. Undefined where it is gone. */
  async take(
    change: Change,
    statement: Statement,
    key: readonly Cell[],
    columns: readonly Column[],
  ): Promise<Cell[] | undefined> {
    const id = idOf(change, statement, key);
    const held = this.#held.get(id)?.values;
    this.#forget(id);
    // In another partition, the create can come first.
    const values = held ?? (await this.#read(statement, key));
    if (!values || !columns.every(({ name }) => values.has(name))) return undefined;
    return columns.map(({ name, type }) => {
      const hex = values.get(name) ?? null;
      if (hex === null) return null;
      const bytes = Buffer.from(hex.replace(/^x/, ''), 'hex');
      return type.family === 'bytes' || hex.startsWith('x') ? bytes : bytes.toString();
    });
  }

  /** Whether the table has a row with the key that these cells begin with. */
  async isStored(statement: Statement, row: readonly Cell[]): Promise<boolean> {
    return (await this.#read(statement, row)) !== undefined;
  }

  #forget(id: string): void {
    this.#bytes -= this.#held.get(id)?.bytes ?? 0;
    this.#held.delete(id);
  }

  async #read(
    { table, columns, keyCount }: Statement,
    key: readonly Cell[],
  ): Promise<StoredValues | undefined> {
    const { database } = this.#around;
    const { syntax } = database;
    const keys = columns.slice(0, keyCount);
    const long = table.columns.filter(
      (column) => MAY_BE_KEPT.has(column.type.family) && !keys.includes(column),
    );
    if (long.length === 0) return undefined;
    const sameKey = keys.map(
      ({ quoted, type }, at) => `${quoted} = ${syntax.literal(key[at] ?? null, type)}`,
    );
    await this.#around.idle();
    const [row] = await database.ask(
      `select ${long.map((column) => syntax.hexOf(column)).join(', ')} from ${table.quoted} where ${sameKey.join(' and ')} limit 1`,
      `reading a row of table "${table.label}" whose key changes`,
    );
    return row && new Map(long.map(({ name }, at) => [name, row[at] ?? null]));
  }
}

/** Both halves have one time in the source. Without it, what no create took would go to the key's next move. */
function idOf({ source }: Change, { table }: Statement, key: readonly Cell[]): string {
  const time = (source && getField(source, 'ts_ms')) ?? null;
  return stringifyJson([table.quoted, time, ...key.map((cell) => cellText(cell ?? ''))]);
}
