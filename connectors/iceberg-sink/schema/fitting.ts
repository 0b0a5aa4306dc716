import {
  BadRecordError,
  isStruct,
  parseJson,
  perSchema,
  type Schema,
  type SinkRecord,
  type Struct,
  type Value,
} from '../../../core/sdk/index.js';
import { type Settings, tableSettings } from '../config.js';
import { currentSchema, currentSpec, type TableMetadata } from '../table/metadata.js';
import { tableProperties } from '../table/properties.js';
import { Draft } from './draft.js';
import { type Need, rowMaker, type Rules } from './rows.js';
import type { TableSchema } from './types.js';

/** Each round can uncover needs one level further in, or a column beside a new one. */
const MAX_ROUNDS = 32;

type Content = Pick<SinkRecord, 'value' | 'valueSchema'>;

export type Fitted = Struct | BadRecordError;

/** Makes rows for one version of a table's schema, or for a table that is yet to be made, and works out the next. */
export class Fitting {
  readonly draft: Draft<TableSchema>;
  readonly #rules: Rules;
  #makerOf: (schema: Schema | null) => ReturnType<typeof rowMaker>;

  constructor(
    settings: Settings,
    table: string,
    metadata: TableMetadata | undefined,
    notice: Rules['notice'],
  ) {
    const schema: TableSchema = metadata
      ? currentSchema(metadata)
      : { type: 'struct', 'schema-id': 0, fields: [] };
    const names = {
      ignoresCase: settings['iceberg.tables.schema-case-insensitive'],
      aliases: aliasesIn(tableProperties(metadata?.properties).nameMapping),
    };
    const byTime = tableSettings(settings, table).partitionBy.filter(({ transform }) =>
      /^(year|month|day|hour)$/.test(transform),
    );
    this.draft = new Draft(schema, metadata?.['last-column-id'] ?? 0, {
      ...names,
      isNew: !metadata,
      allOptional: settings['iceberg.tables.schema-force-optional'],
      timeColumns: metadata ? [] : byTime.map(({ column }) => column),
      reserved: metadata ? currentSpec(metadata).fields.map(({ name }) => name) : [],
    });
    this.#rules = {
      ...names,
      evolves: !metadata || settings['iceberg.tables.evolve-schema-enabled'],
      identifiers: schema['identifier-field-ids'] ?? [],
      routeField: settings['iceberg.tables.route-field'],
      canAdd: (to, path) => this.draft.canAdd(to, path),
      notice,
    };
    this.#makerOf = this.#makers();
  }

  /** One result for each record. The rows are those of the draft, which the table must match before they are written. */
  fit(records: readonly Content[]): Fitted[] {
    for (let round = 1; ; round++) {
      const needs: Need[] = [];
      const rows = records.map((record) => this.#row(record, needs));
      if (needs.length === 0 || round === MAX_ROUNDS || !this.draft.meet(needs)) {
        return rows.map(
          (row) => row ?? new BadRecordError("the table's columns cannot be changed to hold it."),
        );
      }
      this.#makerOf = this.#makers();
    }
  }

  /** A record that is refused changes no column. */
  #row({ value, valueSchema }: Content, needs: Need[]): Fitted | undefined {
    const before = needs.length;
    try {
      const row = this.#makerOf(valueSchema)(value, needs);
      return needs.length === before ? row : undefined;
    } catch (error) {
      if (!(error instanceof BadRecordError)) throw error;
      needs.length = before;
      return error;
    }
  }

  #makers(): (schema: Schema | null) => ReturnType<typeof rowMaker> {
    const plain = rowMaker(this.draft.schema, undefined, this.#rules);
    const typed = perSchema((schema: Schema) => rowMaker(this.draft.schema, schema, this.#rules));
    return (schema) => (schema ? typed(schema) : plain);
  }
}

/** Reads a table's name mapping. */
function aliasesIn(json: string | undefined): Map<number, string[]> {
  const aliases = new Map<number, string[]>();
  const visit = (fields: Value | undefined): void => {
    for (const field of Array.isArray(fields) ? fields.filter(isStruct) : []) {
      const { 'field-id': id, names } = field;
      if (typeof id === 'number' && Array.isArray(names))
        aliases.set(
          id,
          names.filter((name) => typeof name === 'string'),
        );
      visit(field.fields);
    }
  };
  if (json !== undefined) visit(parseJson(json));
  return aliases;
}
