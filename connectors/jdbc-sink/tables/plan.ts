import { BadRecordError, type Value } from '../../../core/sdk/index.js';
import { type Change, valueIn } from '../change.js';
import type { Column, Statement, Table } from '../database.js';
import type { Cell } from '../values/column-type.js';
import { type Encoder, encoderFor } from '../values/encoder.js';
import { Unfit } from '../values/unfit.js';
import { noColumn } from './evolution.js';
import { type BoundField, boundFields } from './fields.js';
import { findColumn } from './names.js';
import type { Surroundings } from './surroundings.js';

interface Binding extends BoundField {
  readonly target: Column;
  readonly encode: Encoder;
  /** What stands for NULL. */
  readonly fallback: Value;
}

/** How changes of one shape become rows of one statement. Both methods throw a BadRecordError. */
export class Plan {
  readonly statement: Statement;
  /** Where values are kept, the statement is an update, and this is for a row that is not there yet. */
  readonly otherwise: Statement | undefined;
  /** The columns whose stored values are kept. */
  readonly kept: Column[] = [];
  readonly #bindings: Binding[] = [];
  /** Fields with no schema and no column, which can be passed over while they are null. */
  readonly #homeless: BoundField[] = [];
  readonly #around: Surroundings;

  constructor(table: Table, change: Change, around: Surroundings) {
    this.#around = around;
    for (const field of boundFields(change, table, around.options, around.database.syntax)) {
      const target = findColumn(table, field.column);
      if (!target && (field.schema || field.part === 'key')) throw noColumn(table, field, around);
      if (!target) this.#homeless.push(field);
      else if (field.part === 'row' && target.generated) continue;
      else if (field.part === 'row' && change.kept?.includes(field.name)) this.kept.push(target);
      else this.#bind(field, target, table);
    }
    if (this.#bindings.length === 0 && change.verb !== 'truncate')
      throw new BadRecordError(`the record has no field for any column of table "${table.label}".`);

    const { mode, keyMode } = around.options;
    const isPrimary = ({ target }: Binding): boolean => target.keyOrdinal !== undefined;
    const primary = this.#bindings.filter(isPrimary);
    const replaces =
      around.replaces &&
      mode === 'insert' &&
      change.verb === 'write' &&
      primary.length > 0 &&
      isPrimaryKey(
        table,
        primary.map(({ target }) => target),
      );
    if (replaces) this.#bindings.sort((a, b) => Number(isPrimary(b)) - Number(isPrimary(a)));
    const columns = this.#bindings.map(({ target }) => target);
    const keyCount = replaces ? primary.length : this.#bindings.filter(({ part }) => part === 'key').length;
    // The same coordinates are the same record, so a replay can be harmless.
    const isReplayable =
      keyMode === 'kafka' && mode === 'insert' && isPrimaryKey(table, columns.slice(0, keyCount));
    const verb = change.verb !== 'write' ? change.verb : isReplayable || replaces ? 'upsert' : mode;
    const whole: Statement = { verb, table, columns, keyCount };
    const patches = this.kept.length > 0 && verb !== 'update';
    this.statement = patches ? { ...whole, verb: 'update', mustMatch: true } : whole;
    this.otherwise = patches ? whole : undefined;
  }

  rowOf(change: Change): Cell[] {
    for (const field of this.#homeless)
      if (valueIn(change.row, field.name) !== null) throw noColumn(this.statement.table, field, this.#around);
    return this.#bindings.map((binding) => this.#cell(binding, change));
  }

  keyOf(change: Change): Cell[] {
    return this.#bindings.slice(0, this.statement.keyCount).map((binding) => this.#cell(binding, change));
  }

  #cell(binding: Binding, change: Change): Cell {
    const isKey = binding.part === 'key';
    const value = valueIn(isKey ? change.key : change.row, binding.name) ?? binding.fallback;
    try {
      if (value === null && isKey) throw new Unfit('it is part of the key, and the value is null');
      return value === null ? null : binding.encode(value);
    } catch (error) {
      if (!(error instanceof Unfit || error instanceof RangeError)) throw error;
      const column = describe(binding.target, this.statement.table);
      throw new BadRecordError(`field "${binding.name}" cannot go into ${column}: ${error.message}.`);
    }
  }

  #bind(field: BoundField, target: Column, table: Table): void {
    const rival = this.#bindings.find((binding) => binding.target === target);
    if (rival?.part === 'key' && field.part === 'row') return;
    if (rival)
      throw new BadRecordError(
        `fields "${rival.name}" and "${field.name}" are both for ${describe(target, table)}.`,
      );
    const { options, context, clock } = this.#around;
    const warned = new Set<string>();
    const onLoss = (what: string): void => {
      // Two keys could become one.
      if (field.part === 'key') throw new Unfit(`it is part of the key, and it ${what}`);
      if (warned.size === warned.add(what).size) return;
      const message = `The ${describe(target, table)} ${what}, so some values of field "${field.name}" are not stored exactly. Give it a wider type.`;
      context.log.warnOnce(message, message);
    };
    const fallback = options.fillsDefaults ? (field.schema?.defaultValue ?? null) : null;
    this.#bindings.push({
      ...field,
      target,
      fallback,
      encode: encoderFor(field.meaning, target.type, clock, onLoss),
    });
  }
}

function describe({ name, typeName }: Column, { label }: Table): string {
  return `column "${name}" (${typeName.slice(0, 80) || 'no type'}) of table "${label}"`;
}

function isPrimaryKey(table: Table, columns: readonly Column[]): boolean {
  return table.columns.every((column) => columns.includes(column) === (column.keyOrdinal !== undefined));
}
