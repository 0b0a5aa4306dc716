import { isDeepStrictEqual } from 'node:util';
import {
  defineConfig,
  defineTransform,
  getField,
  isStruct,
  type Schema,
  string,
  type TypedHeader,
  type Value,
} from '../../sdk/index.js';
import { envelopeOf, schemaAt } from './envelope.js';

export const extractChangedRecordState = defineTransform({
  classes: ['io.debezium.transforms.ExtractChangedRecordState'],
  config: defineConfig({
    'header.changed.name': string({
      optional: true,
      help: 'A header to list the columns that an update changed.',
    }),
    'header.unchanged.name': string({
      optional: true,
      help: 'A header to list the columns that it left alone.',
    }),
  }),
  create(settings) {
    const changedHeader = listHeader(settings['header.changed.name']);
    const unchangedHeader = listHeader(settings['header.unchanged.name']);
    return {
      apply(record) {
        const envelope = envelopeOf(record);
        if (!envelope) return record;
        const { before, after } = envelope;
        const [changed, unchanged]: [string[], string[]] = [[], []];
        if (isStruct(before) && isStruct(after)) {
          const row = schemaAt(record.valueSchema, 'after');
          for (const name of row?.type === 'struct' ? row.fields.map(({ name }) => name) : Object.keys(after))
            (isSame(getField(before, name), getField(after, name)) ? unchanged : changed).push(name);
        }
        const headers = [...(record.headers ?? []), ...changedHeader(changed), ...unchangedHeader(unchanged)];
        return { ...record, headers };
      },
    };
  },
});

function listHeader(key: string | undefined): (names: string[]) => TypedHeader[] {
  if (key === undefined) return () => [];
  const schema: Schema = {
    type: 'array',
    items: { type: 'string', optional: true },
    optional: true,
    name: key,
  };
  return (value) => [{ key, schema, value }];
}

function isSame(a: Value | undefined, b: Value | undefined): boolean {
  return typeof a === 'object' ? isDeepStrictEqual(a, b) : Object.is(a, b);
}
