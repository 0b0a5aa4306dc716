import { FatalError, type Logger } from '../../core/sdk/index.js';
import type { ChangeEvents } from '../cdc/events.js';
import { passes } from '../cdc/filters.js';
import { maskFor } from '../cdc/masks.js';
import type { Shape } from '../cdc/shape.js';
import { type Column, fullName, type TableId, tableKey } from '../cdc/table.js';
import { type ColumnDefinition, keyColumns, type TableDefinition } from './ddl/definition.js';
import type { Server } from './server.js';
import { carrierOf } from './types/carriers.js';
import { defaultOf } from './types/defaults.js';
import { type Carrier, discarding, type Intake } from './types/intake.js';

/** All that is derived from one definition of a captured table. */
export interface Layout {
  readonly definition: TableDefinition;
  readonly shape: Shape;
  /** How each column's values are taken from the binlog. */
  readonly logged: readonly Intake[];
  /** Whether events mask or leave out any column. */
  readonly hidesValues: boolean;
}

/** A column's type as Debezium describes it. */
export function declaredType({
  type,
  unsigned,
  zerofill,
  length,
  scale,
  labels,
}: ColumnDefinition): Column['declared'] {
  const name = `${type}${unsigned ? ' unsigned' : ''}${zerofill ? ' zerofill' : ''}`.toUpperCase();
  return { type: name, length: labels ? (type === 'enum' ? 1 : labels.length * 2 - 1) : length, scale };
}

export class Layouts {
  readonly #server: Server;
  readonly #events: ChangeEvents;
  readonly #log: Logger;
  readonly #latest = new Map<string, Layout>();

  constructor(server: Server, events: ChangeEvents, log: Logger) {
    this.#server = server;
    this.#events = events;
    this.#log = log;
  }

  async of(id: TableId, definition: TableDefinition): Promise<Layout> {
    const known = this.#latest.get(tableKey(id));
    if (known?.definition === definition) return known;
    if (definition.special === 'versioned') {
      throw new FatalError(
        `${fullName(id)} is system-versioned, so its binlog mixes history with present rows. Leave it out with table.exclude.list.`,
      );
    }
    const columns: Column[] = [];
    const intakes: Intake[] = [];
    for (const column of definition.columns) {
      const carrier = await this.carrier(id, column, column.charset);
      intakes.push(carrier.logged ?? carrier.selected);
      const defaultValue = defaultOf(column, await this.carrier(id, column, undefined));
      const doc = this.#server.settings['include.schema.comments'] ? column.comment : undefined;
      const schema = {
        ...carrier.schema,
        ...(column.nullable && { optional: true }),
        ...(doc !== undefined && { doc }),
        ...(defaultValue !== undefined && { defaultValue }),
      };
      columns.push({ name: column.name, schema, declared: declaredType(column) });
    }
    const shape = this.#events.shape({ id, columns, primaryKey: keyColumns(definition) });
    const layout = {
      definition,
      shape,
      logged: intakes.map((intake, at) => (shape.used[at] ? intake : discarding(intake))),
      hidesValues: columns.some((column) => this.#hides(id, column)),
    };
    this.#latest.set(tableKey(id), layout);
    return layout;
  }

  /** For a column whose text arrives in the given character set. */
  async carrier(id: TableId, column: ColumnDefinition, charset = 'utf8mb4'): Promise<Carrier> {
    const { charsets, control, settings } = this.#server;
    const name = `${fullName(id)}.${column.name}`;
    const onLoss = (cure: string): void =>
      this.#log.warnOnce(`loss ${name}`, `Digits of ${name} are being lost. To keep them, set ${cure}.`);
    return carrierOf(column, await charsets.decoder(charset, control), settings, onLoss);
  }

  #hides(id: TableId, column: Column): boolean {
    const { settings } = this.#server;
    const name = `${fullName(id)}.${column.name}`;
    if (!column.schema || !passes(settings['column.include.list'], settings['column.exclude.list'], name))
      return true;
    return maskFor(settings, name, column, column.schema) !== undefined;
  }

  /** The table was dropped or renamed. */
  forget(id: TableId): void {
    const known = this.#latest.get(tableKey(id));
    if (known) this.#events.forget(known.shape);
    this.#latest.delete(tableKey(id));
  }
}
