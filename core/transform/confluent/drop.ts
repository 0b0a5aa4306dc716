import { BadRecordError, choice, defineConfig, defineTransform, type Schema } from '../../sdk/index.js';
import { defineSided, reshaping } from '../fields/side.js';
import { CONFLUENT } from '../settings.js';

const dropConfig = defineConfig({
  'schema.behavior': choice(['nullify', 'retain', 'validate', 'force_optional'], {
    default: 'nullify',
    help: 'Whether the schema is dropped too, kept, checked to be optional, or made optional.',
  }),
});

export const drop = defineSided(`${CONFLUENT}.Drop`, dropConfig, ({ 'schema.behavior': behavior }, side) => {
  if (behavior === 'nullify') return { apply: (record) => side.with(record, null, null) };
  const kept = (schema: Schema): Schema => {
    if (schema.optional || behavior === 'retain') return schema;
    if (behavior === 'force_optional') return { ...schema, optional: true };
    throw new BadRecordError(`the ${side.name}'s schema is not optional, and schema.behavior is validate.`);
  };
  return reshaping(side, {
    typed: (schema) => ({ schema: kept(schema), apply: () => null }),
    untyped: () => null,
  });
});

export const tombstoneHandler = defineTransform({
  classes: [`${CONFLUENT}.TombstoneHandler`],
  config: defineConfig({
    behavior: choice(['warn', 'ignore', 'fail'], {
      default: 'warn',
      help: 'Whether a record with a null value is dropped with a warning, dropped with none, or a bad record.',
    }),
  }),
  create: ({ behavior }, { log }) => ({
    apply(record) {
      if (record.value !== null) return record;
      if (behavior === 'fail') throw new BadRecordError('the record is a tombstone, and behavior is fail.');
      if (behavior === 'warn') {
        log.warnOnce(
          'TombstoneHandler',
          `TombstoneHandler drops tombstones, the first from "${record.topic}".`,
        );
      }
      return null;
    },
  }),
});
