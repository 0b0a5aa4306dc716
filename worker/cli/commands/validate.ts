import type { Command } from 'commander';
import type { ValidateOptions } from '../validate-files.js';

export function addValidate(program: Command): void {
  program
    .command('validate')
    .description('List every problem in connector configs. Needs no worker.')
    .argument('<config...>', '.json or .properties files, or folders of them')
    .option('--worker-config <file>', 'check this too, and use its converters')
    .option('--embedded', 'pass over bootstrap.servers in the worker config')
    .option('--connect', 'also reach each database, index and folder, changing nothing')
    .option('--json', 'print for a program')
    .action(async (paths: string[], options: ValidateOptions) =>
      (await import('../validate-files.js')).validateFiles(paths, options),
    );
}
