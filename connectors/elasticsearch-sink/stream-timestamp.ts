import {
  BadRecordError,
  getField,
  isoTimestamp,
  isStruct,
  type Schema,
  type SinkRecord,
  type Struct,
  type Value,
} from '../../core/sdk/index.js';
import { documentEncoder, type DocumentStyle, type Encoder } from './document.js';
import type { TargetSettings } from './settings/target.js';

export type RecordEncoder = (value: Value, record: SinkRecord) => string;

/** Wraps a schema's encoder, so that each document has the field `target` by which its data stream is ordered. */
export function withTimestamp(
  encode: Encoder,
  target: string,
  schema: Schema | null,
  settings: TargetSettings,
  style: DocumentStyle,
): RecordEncoder {
  const listed = settings['data.stream.timestamp.field'];
  const fields = schema?.type === 'struct' ? schema.fields : [];
  const sources = [...listed, target].map((name) => ({
    name,
    encode: documentEncoder(fields.find((field) => field.name === name)?.schema ?? null, undefined, style),
  }));
  // Each as its upstream does.
  const mayUseRecordTime = listed.length === 0 || settings['data.stream.enabled'];
  const iso = isoTimestamp('millis');
  const member = `${JSON.stringify(target)}:`;

  return (value, { timestamp }) => {
    if (!isStruct(value)) return encode(value);
    const source = sources.find(({ name }) => (getField(value, name) ?? null) !== null);
    if (source?.name === target) return encode(value);
    if (!source && (!mayUseRecordTime || timestamp < 0)) {
      throw new BadRecordError(
        `a data stream needs a time, and the value has none in ${sources.map(({ name }) => name).join(' or ')}. Mend the record, or name another field. (data.stream.timestamp.field)`,
      );
    }
    const time = source ? source.encode(getField(value, source.name) ?? null) : `"${iso(timestamp)}"`;
    const rest = encode(without(value, target)).slice(1);
    return `{${member}${time}${rest === '}' ? '' : ','}${rest}`;
  };
}

function without(value: Struct, name: string): Struct {
  if (!Object.hasOwn(value, name)) return value;
  return Object.fromEntries(Object.entries(value).filter(([each]) => each !== name));
}
