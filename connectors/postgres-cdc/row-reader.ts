import { BadRecordError, type Schema, type SourceContext, type Value } from '../../core/sdk/index.js';
import type { ChangeEvents } from '../cdc/events.js';
import { passes } from '../cdc/filters.js';
import { isMasked } from '../cdc/masks.js';
import { matchesAny } from '../cdc/setting-syntax.js';
import type { Shape } from '../cdc/shape.js';
import { type Column, fullName, type Row, type TableId } from '../cdc/table.js';
import type { Source } from './server/source.js';
import type { PostgresType } from './types/catalog.js';
import type { Codec } from './types/codec.js';
import { declaredAs } from './types/declared.js';
import { defaultOf } from './types/defaults.js';
import { codecFor, TEXT } from './types/index.js';
import { placeholderFor } from './types/placeholder.js';

/** The database, and where its events go. */
export interface Capture extends Source<SourceContext> {
  readonly events: ChangeEvents;
}

/** A row as the server's text. Undefined is a large value that the log left out. */
export type Texts = (string | null | undefined)[];

export interface ColumnLayout {
  readonly name: string;
  readonly type: PostgresType;
  readonly isRequired: boolean;
  readonly defaultSql: string | undefined;
  readonly comment: string | undefined;
}

export interface TableLayout {
  readonly id: TableId;
  readonly columns: readonly ColumnLayout[];
  readonly key: readonly string[];
}

interface Slot {
  readonly layout: ColumnLayout;
  readonly codec: Codec | undefined;
  column: Column;
  isUsed: boolean;
}

/** Turns rows of text into values, for one definition of a table. */
export class RowReader {
  /** Take it after `read`, which may have had to make a field optional. */
  shape: Shape;

  readonly #capture: Capture;
  readonly #slots: readonly Slot[];

  constructor(
    capture: Capture,
    readonly layout: TableLayout,
  ) {
    this.#capture = capture;
    this.#slots = layout.columns.map((column) => slotFor(capture, layout, column));
    this.shape = this.#reshape();
    this.#slots.forEach((slot, at) => (slot.isUsed = this.shape.used[at] === true));
  }

  /**
   * `isPartial` says that a null may only mean that the value was not logged.
   * Throws a BadRecordError for a row that is not to be delivered.
   */
  read(texts: Texts, isPartial = false): Row {
    const row = new Array<Value>(this.#slots.length);
    let at = 0;
    for (const slot of this.#slots) {
      const text = texts[at];
      if (!slot.isUsed || !slot.codec) row[at] = null;
      else if (typeof text === 'string') row[at] = this.#convert(slot, slot.codec, text);
      else if (text === undefined) row[at] = this.#unavailable(slot, slot.codec);
      else
        row[at] =
          isPartial && slot.layout.isRequired ? absentValue(slot.column, slot.codec) : this.#null(slot);
      at++;
    }
    return row;
  }

  /** Hands a row that `read` refused to `errors.tolerance`, with the text of the columns that events may show. */
  reject(error: unknown, texts: Texts): void {
    if (!(error instanceof BadRecordError)) throw error;
    const shown = this.#slots.flatMap(({ layout, isUsed }, at) =>
      isUsed && !isMasked(this.#capture.settings, `${this.shape.fullName}.${layout.name}`)
        ? [[layout.name, texts[at] ?? null] as const]
        : [],
    );
    this.#capture.context.reject(
      error,
      JSON.stringify({ table: this.shape.fullName, row: Object.fromEntries(shown) }),
    );
  }

  #convert(slot: Slot, codec: Codec, text: string): Value {
    try {
      const value = codec.convert(text);
      if (Array.isArray(value) && value.includes(null)) this.#allowNullItems(slot);
      return value;
    } catch (error) {
      if (!(error instanceof BadRecordError)) throw error;
      const { settings, context } = this.#capture;
      const name = `${this.shape.fullName}.${slot.layout.name}`;
      const message = `A value of ${name} ${error.message}`;
      const isKey = this.shape.keyColumns.includes(this.#slots.indexOf(slot));
      if (isKey || settings['event.converting.failure.handling.mode'] === 'fail')
        throw new BadRecordError(message, { cause: error });
      context.log.warnOnce(
        `unfit ${name}`,
        `${message} Such values are carried as null (event.converting.failure.handling.mode).`,
      );
      return this.#null(slot);
    }
  }

  #unavailable(slot: Slot, { schema }: Codec): Value {
    return (
      placeholderFor(this.#capture.settings['unavailable.value.placeholder'], slot.layout.type, schema) ??
      this.#null(slot)
    );
  }

  /** The catalog says what is required now, and an older change may not have met that. */
  #null(slot: Slot): null {
    const { schema } = slot.column;
    if (schema && !schema.optional) this.#relax(slot, { ...schema, optional: true });
    return null;
  }

  #allowNullItems(slot: Slot): void {
    const { schema } = slot.column;
    if (schema?.type === 'array' && !schema.items.optional)
      this.#relax(slot, { ...schema, items: { ...schema.items, optional: true } });
  }

  #relax(slot: Slot, schema: Schema): void {
    slot.column = { ...slot.column, schema };
    this.shape = this.#reshape();
  }

  #reshape(): Shape {
    const { id, key } = this.layout;
    return this.#capture.events.shape({
      id,
      columns: this.#slots.map(({ column }) => column),
      primaryKey: key,
    });
  }
}

function absentValue({ schema }: Column, codec: Codec): Value {
  return schema?.defaultValue ?? codec.absent ?? codec.convert(codec.zero);
}

function slotFor({ settings, server, context }: Capture, table: TableLayout, layout: ColumnLayout): Slot {
  const { type } = layout;
  const name = `${fullName(table.id)}.${layout.name}`;
  const onLoss = (cure: string): void =>
    context.log.warnOnce(`digits ${name}`, `Digits of ${name} are being dropped. To keep them, set ${cure}.`);
  const isKey = table.key.includes(layout.name) || matchesAny(settings['message.key.columns'], name);
  const isText = matchesAny(settings['column.as.text.list'], name);
  const options = { settings, moneyScale: server.moneyScale, onLoss };
  const codec = isText ? TEXT : codecFor(type, options, isKey || settings['include.unknown.datatypes']);
  if (!codec && passes(settings['column.include.list'], settings['column.exclude.list'], name)) {
    context.log.warnOnce(
      `unknown ${name}`,
      `${name} is left out of events, since its type is ${type.declaredName}. To carry it, set include.unknown.datatypes=true or list it in column.as.text.list.`,
    );
  }
  const defaultValue = codec && !isText ? defaultOf(layout.defaultSql, type, codec) : undefined;
  const schema = codec && {
    ...codec.schema,
    ...(!layout.isRequired && { optional: true }),
    ...(defaultValue !== undefined && { defaultValue }),
    ...(settings['include.schema.comments'] && layout.comment !== undefined && { doc: layout.comment }),
  };
  return { layout, codec, isUsed: true, column: { name: layout.name, schema, declared: declaredAs(type) } };
}
