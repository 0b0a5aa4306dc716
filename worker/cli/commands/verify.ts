import type { Command } from 'commander';
import { type ApiOptions, withApiOptions } from '../api.js';

interface VerifyOptions extends ApiOptions {
  readonly source?: boolean;
  readonly repair?: boolean;
  readonly removeExtras?: boolean;
}

interface RebuildOptions extends ApiOptions {
  readonly into: string;
  readonly alias?: string;
  readonly source?: boolean;
}

export function addVerify(program: Command): void {
  withApiOptions(
    program
      .command('verify <name>')
      .description("Prove that a sink's destination matches its topics. Exits 1 on a difference.")
      .option('--source', 'compare with the source table too')
      .option('--repair', 'mend what is missing or different')
      .option('--remove-extras', 'with --repair: also remove what should not be there'),
  ).action(async (name: string, options: VerifyOptions) => {
    const { source, repair, removeExtras } = options;
    const { follow } = await import('../verify/follow.js');
    await follow(name, 'verify', { source, repair, removeExtras }, options);
  });

  withApiOptions(
    program
      .command('rebuild <name>')
      .description("Fill a new index beside a sink's own, verify it, and move the alias to it.")
      .requiredOption('--into <index>', 'the new index; make it first to give it another mapping')
      .option('--alias <name>', 'the alias that searches use, if the sink does not write through it')
      .option('--source', 'fill it from the source table, and not from the topic'),
  ).action(async (name: string, options: RebuildOptions) => {
    const { into, alias, source } = options;
    const { follow } = await import('../verify/follow.js');
    await follow(name, 'rebuild', { into, alias, source }, options);
  });
}
