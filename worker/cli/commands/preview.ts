import type { Command } from 'commander';
import { MAX_RECORDS, USUAL_RECORDS } from '../../runtime/preview/limits.js';
import { withApiOptions } from '../api.js';
import { repeated, wholeNumber } from '../arguments.js';
import type { PreviewOptions } from '../records/run-preview.js';

export function addPreview(program: Command): void {
  withApiOptions(
    program
      .command('preview')
      .description(
        'Show a few real records at each step, and what the sinks would make of them. Changes nothing.',
      )
      .argument('[config...]', '.json or .properties files, or folders of them')
      .option('--connector <name>', "one of the worker's own connectors; may be repeated", repeated)
      .option(
        '--records <count>',
        `from each source, table or topic, up to ${MAX_RECORDS}`,
        wholeNumber,
        USUAL_RECORDS,
      ),
  ).action(async (paths: string[], options: PreviewOptions, command: Command) => {
    const { runPreview } = await import('../records/run-preview.js');
    await runPreview(paths, options, command.getOptionValueSource('url') !== 'default');
  });
}
