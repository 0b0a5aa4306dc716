import { BadRecordError, choice, custom, defineConfig } from '../../sdk/index.js';
import { defineSided } from '../fields/side.js';
import { CONFLUENT } from '../settings.js';
import { parseCondition } from './condition.js';

const MISSING = 'missing.or.null.behavior';

const config = defineConfig({
  'filter.condition': custom(
    { parse: parseCondition },
    { help: 'A JSONPath filter, such as $[?(@.amount < 42)].' },
  ),
  'filter.type': choice(['include', 'exclude'], {
    help: 'Whether the records that match are kept or dropped.',
  }),
  [MISSING]: choice(['fail', 'include', 'exclude'], {
    default: 'fail',
    help: 'What becomes of a record in which a field of the condition is missing or null.',
  }),
});

export const conditionFilter = defineSided(`${CONFLUENT}.Filter`, config, (settings, side) => ({
  apply(record) {
    const matches = settings['filter.condition'](side.value(record));
    if (matches !== undefined) return matches === (settings['filter.type'] === 'include') ? record : null;
    if (settings[MISSING] !== 'fail') return settings[MISSING] === 'include' ? record : null;
    throw new BadRecordError(
      `a field of filter.condition is missing or null. Set ${MISSING} to include or exclude.`,
    );
  },
}));
