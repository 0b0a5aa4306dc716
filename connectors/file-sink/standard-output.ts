import { FatalError } from '../../core/sdk/index.js';
import type { Output } from './task.js';

/** On a task thread this passes through the main thread, a whole append at a time, so lines do not mix. */
export const standardOutput: Output = {
  append: (lines) =>
    new Promise((resolve, reject) => {
      process.stdout.write(lines, (error) => {
        if (error)
          reject(new FatalError(`Cannot write to standard output: ${error.message}. Set file instead.`));
        else resolve();
      });
    }),
  sync: () => Promise.resolve(),
  close: () => Promise.resolve(),
};
