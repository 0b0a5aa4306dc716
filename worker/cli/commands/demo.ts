import type { Command } from 'commander';
import { wholeNumber } from '../arguments.js';
import type { DemoOptions } from '../demo/run-demo.js';

export function addDemo(program: Command): void {
  program
    .command('demo')
    .description("Watch a small shop's orders flow from Postgres through topics into Parquet.")
    .option('--seconds <count>', 'stop after this long, rather than at Ctrl-C', wholeNumber)
    .action(async (options: DemoOptions) => (await import('../demo/run-demo.js')).runDemo(options));
}
