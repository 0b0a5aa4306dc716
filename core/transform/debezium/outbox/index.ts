import {
  adjustName,
  BadRecordError,
  defineTransform,
  didYouMean,
  isStruct,
  type Logger,
  logicalType,
  messageOf,
  DAY_MS,
  parseIso,
  parseJson,
  type PassingRecord,
  perName,
  perSchema,
  type Schema,
  setField,
  type Struct,
  type Transform,
} from '../../../sdk/index.js';
import { envelopeOf, isDeletion, schemaAt, valueAt } from '../envelope.js';
import { SchemaMemo } from '../schema-memo.js';
import { rewrite } from '../rewrite.js';
import { type Placement, type Settings, spec } from './config.js';
import { JsonExpander, type Typed } from './expand.js';

export const eventRouter = defineTransform({
  classes: ['io.debezium.transforms.outbox.EventRouter'],
  config: spec,
  create: (settings, { log }) => new EventRouter(settings, log),
});

const PLACEMENT = 'table.fields.additional.placement';
const PER_MILLISECOND = { millis: 1n, micros: 1000n, nanos: 1_000_000n };

/** A row of the outbox table. */
interface Row {
  readonly value: Struct;
  readonly schema: Schema | null;
}

class EventRouter implements Transform {
  readonly #settings: Settings;
  readonly #log: Logger;
  readonly #expander: JsonExpander;
  readonly #wraps: boolean;
  readonly #topicOf: (route: string) => string;
  /** By the row's schema, then the payload's, then version and route. */
  readonly #wrappers = perSchema(() => perSchema(() => new SchemaMemo()));

  constructor(settings: Settings, log: Logger) {
    this.#settings = settings;
    this.#log = log;
    this.#topicOf = perName(
      (route) => rewrite(route, settings['route.topic.regex'], settings['route.topic.replacement']) ?? route,
    );
    this.#wraps = settings[PLACEMENT]?.some(({ place }) => place === 'envelope') ?? false;
    this.#expander = new JsonExpander(
      settings['table.json.payload.null.behavior'] === 'optional_bytes',
      (name) => adjustName(name, settings['field.name.adjustment.mode'], 'field'),
    );
  }

  apply(record: PassingRecord): PassingRecord | null {
    if (record.value === null) return null;
    const envelope = envelopeOf(record);
    if (!envelope) return record;
    if (envelope.op === 'u') this.#noteUpdate(record.topic);
    if (envelope.op === 'u' || envelope.op === 't' || isDeletion(envelope)) return null;
    if (!isStruct(envelope.after))
      throw new BadRecordError(
        'the change event holds no row. Only inserts into an outbox table can be routed.',
      );

    const settings = this.#settings;
    const row = { value: envelope.after, schema: schemaAt(record.valueSchema, 'after') };
    const route = column(row, settings['route.by.field'], 'route.by.field').value;
    if (typeof route !== 'string')
      throw new BadRecordError(
        `column "${settings['route.by.field']}" holds no text to choose a topic by. (route.by.field)`,
      );
    const placements = (settings[PLACEMENT] ?? []).filter(
      (each) => settings['table.fields.additional.error.on.missing'] || Object.hasOwn(row.value, each.column),
    );

    const id = column(row, settings['table.field.event.id'], 'table.field.event.id');
    const headers = [...(record.headers ?? []), { key: 'id', ...id }];
    let partition: number | undefined;
    for (const { column: name, place, name: key } of placements) {
      if (place === 'header') headers.push({ key, ...column(row, name, PLACEMENT) });
      else if (place === 'partition') partition = wholeNumber(row, name, PLACEMENT);
    }
    const key = this.#key(row);
    const { schema: valueSchema, value } = this.#value(row, route, placements);
    const topic = this.#topicOf(route);
    const timestamp =
      this.#timestamp(row) ?? (typeof envelope.ts_ms === 'number' ? envelope.ts_ms : undefined);
    return {
      ...record,
      topic,
      partition,
      timestamp,
      headers,
      key: key.value,
      keySchema: key.schema,
      value,
      valueSchema,
    };
  }

  #noteUpdate(topic: string): void {
    const problem = `a row of the outbox on topic "${topic}" was updated, but events may only be inserted.`;
    if (this.#settings['table.op.invalid.behavior'] === 'fatal')
      throw new BadRecordError(`${problem} To drop updates, set table.op.invalid.behavior=warn.`);
    this.#log.warnOnce('outbox update', `${problem} Updates are dropped. (table.op.invalid.behavior)`);
  }

  #key(row: Row): Typed {
    const { 'table.field.event.key': newer, 'table.field.event.payload.id': older } = this.#settings;
    const key = newer === undefined ? undefined : column(row, newer, 'table.field.event.key');
    if (key && (key.value !== null || older === undefined)) return key;
    return column(
      row,
      older ?? 'aggregateid',
      `table.field.event.${older === undefined ? 'key' : 'payload.id'}`,
    );
  }

  #value(row: Row, route: string, placements: readonly Placement[]): Typed {
    const stored = column(row, this.#settings['table.field.event.payload'], 'table.field.event.payload');
    const isEmpty = stored.value === null || (typeof stored.value === 'string' && stored.value.trim() === '');
    if (isEmpty && this.#settings['route.tombstone.on.empty.payload']) return { schema: null, value: null };
    const payload = this.#settings['table.expand.json.payload'] && !isEmpty ? this.#expand(stored) : stored;
    if (!this.#wraps) return payload;

    const value: Struct = { payload: payload.value };
    const wrapped = placements.filter(({ place }) => place === 'envelope');
    for (const each of wrapped) setField(value, each.name, column(row, each.column, PLACEMENT).value);
    const [rowSchema, payloadSchema] = [row.schema, payload.schema];
    if (!rowSchema || !payloadSchema) return { schema: null, value };

    const versionColumn = this.#settings['table.field.event.schema.version'];
    const version =
      versionColumn === undefined
        ? undefined
        : wholeNumber(row, versionColumn, 'table.field.event.schema.version');
    const schema = this.#wrappers(rowSchema)(payloadSchema).get(`${version} ${route}`, () => ({
      type: 'struct',
      name: rowSchema.name?.replace(/[^.]*$/, (last) => `${route}.${last}`) ?? route,
      version,
      fields: [
        { name: 'payload', schema: payloadSchema },
        ...wrapped.flatMap(({ column, name }) => {
          const schema = schemaAt(rowSchema, column);
          return schema ? { name, schema } : [];
        }),
      ],
    }));
    return { schema, value };
  }

  #expand(payload: Typed): Typed {
    const { schema, value } = payload;
    try {
      if (typeof value !== 'string' || !/^\s*[{[]/.test(value))
        throw new RangeError('it is not a JSON object or list');
      if (schema === null) return { schema, value: parseJson(value) };
      return this.#expander.expand(value, this.#settings['table.field.event.payload']);
    } catch (error) {
      // A parser's own message would quote the payload.
      const reason = error instanceof RangeError ? messageOf(error) : 'it is not valid JSON';
      this.#log.warnOnce(
        'outbox payload',
        `a payload is passed on as it is, since ${reason}. (table.expand.json.payload)`,
      );
      return payload;
    }
  }

  #timestamp(row: Row): number | undefined {
    const name = this.#settings['table.field.event.timestamp'];
    if (name === undefined) return undefined;
    const { schema, value } = column(row, name, 'table.field.event.timestamp');
    if (value === null) return undefined;
    const logical = schema && logicalType(schema);
    if (logical?.kind === 'timestamp' && (typeof value === 'number' || typeof value === 'bigint'))
      return Number(BigInt(value) / PER_MILLISECOND[logical.unit]);
    const parts = typeof value === 'string' ? parseIso('timestamp', value) : undefined;
    if (parts) return parts.days * DAY_MS + Math.floor(parts.nanosOfDay / 1e6) - parts.offsetSeconds * 1000;
    throw new BadRecordError(
      `column "${name}" is neither ISO 8601 text nor a timestamp whose schema gives its unit. (table.field.event.timestamp)`,
    );
  }
}

function column(row: Row, name: string, setting: string): Typed {
  const value = valueAt(row.value, name);
  if (value !== undefined) return { schema: schemaAt(row.schema, name), value };
  throw new BadRecordError(
    `the outbox table has no column "${name}".${didYouMean(name, Object.keys(row.value))} (${setting})`,
  );
}

function wholeNumber(row: Row, name: string, setting: string): number | undefined {
  const { value } = column(row, name, setting);
  if (value === null) return undefined;
  if (typeof value === 'number' && Number.isInteger(value) && value >= 0) return value;
  throw new BadRecordError(`column "${name}" does not hold a whole number from 0 up. (${setting})`);
}
