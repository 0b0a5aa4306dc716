import {
  isStruct,
  perSchema,
  stringifyJson,
  type Converter,
  type Logger,
  type Schema,
  type SchemaAndValue,
  type Struct,
  type StructSchema,
  type Value,
} from '../../sdk/index.js';
import { fromBase64 } from '../json/base64.js';
import type { Place } from '../place.js';
import { eventLayout, isChangeEvent, type EventLayout, type EventOptions } from './cloud-event.js';

const REQUIRED_ATTRIBUTES = ['id', 'source', 'specversion', 'type', 'data'];
const DATA_MEMBER = Buffer.from(',"data":');
const CLOSE = Buffer.from('}');

export interface CodecParts extends EventOptions {
  readonly eventIsAvro: boolean;
  /** Plain JSON, or Avro. */
  readonly event: Converter;
  readonly data: Converter;
  /** Where a schema's id is appended to make `dataschema`. */
  readonly schemaUrl: string;
}

/** An event and its data each have their own converter. */
export function cloudEventsCodec(parts: CodecParts, root: Place, log: Logger): Converter {
  const { event, data, eventIsAvro, dataIsAvro } = parts;
  const layouts = new WeakMap<Schema, { layout: EventLayout; eventSchema: Schema }>();
  const dataTopic = (topic: string): string => (eventIsAvro ? `${topic}-data` : topic);
  const withData = perSchema((outer: StructSchema) =>
    perSchema((inner: Schema): Schema => ({
      ...outer,
      fields: outer.fields.map((field) => (field.name === 'data' ? { name: 'data', schema: inner } : field)),
    })),
  );

  function layOut(schema: StructSchema, sample: Struct): { layout: EventLayout; eventSchema: Schema } {
    const layout = eventLayout(schema, sample, parts, root);
    const fields = dataIsAvro
      ? [...layout.fields, { name: 'data', schema: { type: 'bytes' } as const }]
      : layout.fields;
    const made = { layout, eventSchema: { type: 'struct', name: layout.name, fields } as const };
    layouts.set(schema, made);
    return made;
  }

  function notAChange(schema: Schema | null): null {
    if (!schema?.name?.startsWith('io.debezium.')) {
      return root.fail(
        `is not a change event, so it cannot be a CloudEvent. Remove transforms that unwrap events, or change ${root.rules.role}.converter.`,
      );
    }
    log.warnOnce(
      schema.name,
      `A ${schema.name} has no form as a CloudEvent, so it is written with no ${root.rules.role}.`,
    );
    return null;
  }

  function readData(topic: string, value: Value): SchemaAndValue {
    if (!dataIsAvro) return data.deserialize(topic, Buffer.from(stringifyJson(value)));
    const bytes = typeof value === 'string' ? fromBase64(value) : value;
    if (Buffer.isBuffer(bytes)) return data.deserialize(dataTopic(topic), bytes);
    return root.field('data').fail(`is not Avro. Set ${root.setting('data.serializer.type')}=json.`);
  }

  return {
    serialize(topic, schema, change) {
      if (change === null) return null;
      if (schema === null || !isChangeEvent(schema) || !isStruct(change)) return notAChange(schema);
      const { layout, eventSchema } = layouts.get(schema) ?? layOut(schema, change);
      const content =
        data.serialize(dataTopic(topic), layout.dataSchema, layout.data(change)) ?? Buffer.alloc(0);
      if (dataIsAvro) {
        const id = new DataView(content.buffer, content.byteOffset).getUint32(1);
        return event.serialize(topic, eventSchema, {
          ...layout.attributes(change, parts.schemaUrl + id),
          data: content,
        });
      }
      const attributes = event.serialize(topic, eventSchema, layout.attributes(change, undefined)) ?? CLOSE;
      return Buffer.concat([attributes.subarray(0, -1), DATA_MEMBER, content, CLOSE]);
    },

    deserialize(topic, bytes) {
      if (bytes === null) return { schema: null, value: null };
      const { schema, value } = event.deserialize(topic, bytes);
      if (!isStruct(value) || !REQUIRED_ATTRIBUTES.every((name) => Object.hasOwn(value, name))) {
        return root.fail(
          `is not a CloudEvent with data. Set ${root.rules.role}.converter to ${eventIsAvro ? 'AvroConverter' : 'JsonConverter'}.`,
        );
      }
      const content = readData(topic, value.data ?? null);
      return {
        schema: schema?.type === 'struct' && content.schema ? withData(schema)(content.schema) : null,
        value: { ...value, data: content.value },
      };
    },

    reuseMemory() {
      event.reuseMemory?.();
      data.reuseMemory?.();
    },
  };
}
