import { custom, defineConfig, defineTransform, isStruct, splitList } from '../../sdk/index.js';
import { valueAt } from './envelope.js';

const KINDS = ['CREATE', 'ALTER', 'DROP', 'TRUNCATE', 'DATABASE'];

function parseKinds(text: string): string[] {
  return splitList(text).map((kind) => {
    if (!KINDS.includes(kind.toUpperCase())) throw new Error(`"${kind}" is not one of ${KINDS.join(', ')}.`);
    return kind.toUpperCase();
  });
}

export const schemaChangeEventFilter = defineTransform({
  classes: ['io.debezium.transforms.SchemaChangeEventFilter'],
  config: defineConfig({
    'schema.change.event.exclude.list': custom(
      { parse: parseKinds },
      { help: `Kinds of schema change to drop, from ${KINDS.join(', ')}.` },
    ),
  }),
  create: ({ 'schema.change.event.exclude.list': excluded }) => ({
    apply(record) {
      const { value, valueSchema } = record;
      if (!isStruct(value)) return record;
      const isSchemaChange = valueSchema
        ? valueSchema.name?.endsWith('.SchemaChangeValue')
        : 'tableChanges' in value && 'ddl' in value;
      if (!isSchemaChange) return record;
      if (!Array.isArray(value.tableChanges)) return null;
      const kind = valueAt(value.tableChanges[0], 'type') ?? 'DATABASE';
      return excluded.some((each) => each === kind) ? null : record;
    },
  }),
});
