import {
  BadRecordError,
  custom,
  defineConfig,
  defineTransform,
  isStruct,
  parseZone,
  perSchema,
  type Schema,
  setField,
} from '../../../sdk/index.js';
import { envelopeOf, schemaAt, valueAt } from '../envelope.js';
import { fieldsNamed, parseRules } from './rules.js';
import { shiftOf } from './shifts.js';

const PARTS = ['before', 'after', 'source'] as const;
const rules = { type: 'LIST', parse: parseRules } as const;

export const timezoneConverter = defineTransform({
  classes: ['io.debezium.transforms.TimezoneConverter'],
  config: defineConfig(
    {
      'converted.timezone': custom(
        { parse: parseZone },
        { help: 'A zone such as Europe/Berlin, or an offset such as +05:30.' },
      ),
      'include.list': custom(rules, {
        optional: true,
        help: 'Convert only these, each as source:table or topic:name, with perhaps :field after it.',
      }),
      'exclude.list': custom(rules, { optional: true, help: 'Convert all but these, written the same way.' }),
    },
    {
      rules: [
        function* (settings) {
          if (settings['include.list'] && settings['exclude.list'])
            yield { key: 'exclude.list', message: 'cannot be used with include.list. Keep one.' };
        },
      ],
    },
  ),
  create({ 'converted.timezone': zone, 'include.list': include, 'exclude.list': exclude }) {
    const listed = include ?? exclude;
    const shiftsOf = perSchema((envelope: Schema) =>
      PARTS.map((part) => {
        const schema = schemaAt(envelope, part);
        const shifts = (schema?.type === 'struct' ? schema.fields : []).flatMap((field) => {
          const shift = shiftOf(field, zone, part === 'source');
          return shift ? { name: field.name, path: `${part}.${field.name}`, shift } : [];
        });
        return { part, shifts };
      }),
    );
    return {
      apply(record) {
        const envelope = envelopeOf(record);
        if (!envelope) return record;
        const table = valueAt(envelope.source, 'table');
        const named = listed && fieldsNamed(listed, record.topic, typeof table === 'string' ? table : '');
        if (include ? !named : named?.size === 0) return record;
        if (!record.valueSchema) {
          throw new BadRecordError(
            'the change event has no schema to show which columns are timestamps. Put TimezoneConverter on the source, or use a converter that keeps schemas.',
          );
        }
        const value = { ...envelope };
        for (const { part, shifts } of shiftsOf(record.valueSchema)) {
          const old = envelope[part];
          // The clocks in source move only when a rule speaks of that block.
          const isSkipped =
            part === 'source' && ![...(named ?? [])].some((name) => name.startsWith('source.'));
          if (!isStruct(old) || isSkipped || shifts.length === 0) continue;
          const struct = (value[part] = { ...old });
          for (const { name, path, shift } of shifts) {
            const isNamed = named?.has(path) || (part !== 'source' && named?.has(name));
            if (!named?.size || Boolean(isNamed) === Boolean(include))
              setField(struct, name, shift(old[name] ?? null));
          }
        }
        return { ...record, value };
      },
    };
  },
});
