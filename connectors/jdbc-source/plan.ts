import { FatalError, type Logger, type StructSchema } from '../../core/sdk/index.js';
import type { LossReport } from '../sql/column.js';
import { ColumnChooser } from './columns.js';
import type { Settings } from './config.js';
import {
  labelOf,
  type Column,
  type Relation,
  type Scan,
  type Shape,
  type SourceDatabase,
} from './database.js';

export interface Plan {
  readonly signature: string;
  readonly scan: Scan;
  readonly valueSchema: StructSchema;
  readonly keySchema: StructSchema | null;
}

/** Keeps one relation's plan, and so its schemas' identity, for as long as its columns stay the same. */
export class Planner {
  readonly #database: SourceDatabase;
  readonly #relation: Relation;
  readonly #settings: Settings;
  readonly #log: Logger;
  #plan: Plan | undefined;

  constructor(database: SourceDatabase, relation: Relation, settings: Settings, log: Logger) {
    this.#database = database;
    this.#relation = relation;
    this.#settings = settings;
    this.#log = log;
  }

  async current(): Promise<Plan> {
    return this.#plan ?? this.refresh();
  }

  async refresh(): Promise<Plan> {
    const shape = await this.#database.describe(this.#relation, (column) => this.#lossReport(column));
    if (this.#plan?.signature === shape.signature) return this.#plan;
    this.#plan = this.#build(shape);
    for (const caveat of await this.#plan.scan.caveats()) this.#log.warnOnce(caveat, caveat);
    return this.#plan;
  }

  #build(shape: Shape): Plan {
    const relation = this.#relation;
    const names = shape.columns.map(({ name }) => name);
    const twice = names.find((name, at) => names.indexOf(name) !== at);
    if (twice)
      throw new FatalError(`The query has two columns named "${twice}". Rename one with AS. (query)`);

    const chooser = new ColumnChooser(relation, shape.columns, this.#settings);
    const [timestamp, incrementing, key] = [chooser.timestamp(), chooser.incrementing(), chooser.key()];
    if (incrementing) this.#checkNotNull([incrementing]);
    if (timestamp.length > 0) this.#checkNotNull(timestamp);
    return {
      signature: shape.signature,
      scan: shape.scan({ timestamp: timestamp.map(({ name }) => name), incrementing: incrementing?.name }),
      valueSchema: {
        ...structOf(shape.columns),
        ...(relation.kind === 'table' && { name: relation.table.name }),
      },
      keySchema: key.length > 0 ? structOf(key) : null,
    };
  }

  /** The database does not know whether a view's or a query's columns can be NULL. */
  #checkNotNull(columns: readonly Column[]): void {
    const relation = this.#relation;
    if (relation.kind === 'query' || relation.table.type.endsWith('VIEW')) return;
    if (columns.some(({ notNull }) => notNull)) return;
    const names = columns.map(({ name }) => `"${name}"`).join(' and ');
    const risk = `In ${labelOf(relation)}, ${names} may be NULL, and such a row would not be read.`;
    if (this.#settings['validate.non.null']) {
      throw new FatalError(`${risk} Make the column NOT NULL, or set validate.non.null=false.`);
    }
    this.#log.warnOnce(risk, risk);
  }

  /** Called for every value that loses digits, so all but the first call must cost nothing. */
  #lossReport(column: string): LossReport {
    let told = false;
    return (cure) => {
      if (told) return;
      told = true;
      const message = `Column "${column}" of ${labelOf(this.#relation)} has more digits than its format holds. Set ${cure} to keep them.`;
      this.#log.warnOnce(cure, message);
    };
  }
}

function structOf(columns: readonly Column[]): StructSchema {
  return { type: 'struct', fields: columns.map(({ name, schema }) => ({ name, schema })) };
}
