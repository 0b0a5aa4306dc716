import { withApi } from '../api.js';
import { UsageError } from '../exit.js';
import { printable, show } from '../output.js';
import { cutOver } from './cutover.js';
import { rollBack } from './rollback.js';
import { type CutoverOptions, Sides } from './sides.js';

export function runCutover(names: readonly string[], options: CutoverOptions): Promise<void> {
  if (options.force && !options.rollback) throw new UsageError('--force goes with --rollback.');
  return withApi({ url: options.url }, async (api) => {
    const sides = await Sides.open(options, api);
    try {
      const { sources, sinks, marks } = await (options.rollback ? rollBack : cutOver)(names, sides);
      const topics = [...new Set(marks.map(({ topic }) => topic))];
      const place = options.rollback ? 'Back on the old worker' : 'Now on Headrace';
      const readers =
        options.rollback || sides.isShared || topics.length === 0
          ? []
          : [`Point any other client of these topics at this worker: ${topics.join(', ')}.`];
      show(options, { sources, sinks, topics, notes: sides.notes }, ({ notes }) =>
        printable([`${place}: ${[...sources, ...sinks].join(', ')}.`, ...notes, ...readers].join('\n')),
      );
    } finally {
      await sides.close();
    }
  });
}
