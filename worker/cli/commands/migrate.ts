import type { Command } from 'commander';
import { wholeNumber } from '../arguments.js';
import type { MigrateOptions } from '../migrate/run-migrate.js';

export function addMigrate(program: Command): void {
  program
    .command('migrate')
    .description(
      "Copy a stopped worker's data directory to a Kafka cluster. If it is interrupted, run it again.",
    )
    .requiredOption('--to <list>', "the cluster's brokers, as host:port,host:port")
    .option('--data-dir <dir>', 'the directory, which is left as it is', 'headrace-data')
    .option(
      '--worker-config <file>',
      'the settings that the workers will have on the cluster, with any login',
    )
    .option('--replication-factor <n>', "for the copied topics (default: the cluster's)", wholeNumber)
    .option('--min-insync-replicas <n>', "for the copied topics (default: the cluster's)", wholeNumber)
    .option('--json', 'print for a program')
    .action(async (options: MigrateOptions) =>
      (await import('../migrate/run-migrate.js')).runMigrate(options),
    );
}
