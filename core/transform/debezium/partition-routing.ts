import {
  BadRecordError,
  choice,
  custom,
  defineConfig,
  defineTransform,
  integer,
  splitList,
  type Value,
} from '../../sdk/index.js';
import { envelopeOf, schemaAt, valueAt } from './envelope.js';
import { hashCode, murmur } from './java-hash.js';

const MAX_INT = 0x7fffffff;

const parsePaths = (text: string): string[][] =>
  splitList(text).map((field) => field.split('.').map((name) => name.trim()));

export const partitionRouting = defineTransform({
  classes: ['io.debezium.transforms.partitions.PartitionRouting'],
  config: defineConfig({
    'partition.payload.fields': custom(
      { type: 'LIST', parse: parsePaths },
      {
        help: 'Fields to hash, such as source.table or change.name, where change is after, or before in a delete.',
      },
    ),
    'partition.topic.num': integer({ min: 1, max: MAX_INT, help: 'How many partitions the topic has.' }),
    'partition.hash.function': choice(['java', 'murmur'], {
      default: 'java',
      help: 'How a value is hashed.',
    }),
  }),
  create: (settings) => ({
    apply(record) {
      const envelope = envelopeOf(record);
      if (!envelope || envelope.op === 't') return record;
      const change = envelope.op === 'd' ? 'before' : 'after';
      let sum: number | undefined;
      for (const path of settings['partition.payload.fields']) {
        let value: Value = envelope;
        let schema = record.valueSchema;
        for (const [at, step] of path.entries()) {
          const name = step === 'change' && at < path.length - 1 ? change : step;
          value = valueAt(value, name) ?? null;
          schema = schemaAt(schema, name);
        }
        // Upstream hashes the default of a null, and the record itself is not changed by doing the same.
        value ??= schema?.defaultValue ?? null;
        if (value === null) continue;
        const hash = hashCode(value, schema);
        if (hash === undefined) {
          throw new BadRecordError(
            `"${path.join('.')}" is a struct, list or map, which has no stable hash. Name a single column. (partition.payload.fields)`,
          );
        }
        const isJava = settings['partition.hash.function'] === 'java';
        sum = ((sum ?? 0) + (isJava ? hash : murmur(typeof value === 'string' ? value : hash))) | 0;
      }
      if (sum === undefined) return record;
      return { ...record, partition: ((sum & MAX_INT) % MAX_INT) % settings['partition.topic.num'] };
    },
  }),
});
