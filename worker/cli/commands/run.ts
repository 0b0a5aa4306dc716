import { type Command, InvalidArgumentError, Option } from 'commander';
import { port } from '../arguments.js';
import type { RunOptions } from '../run-worker.js';

/** An unset shell variable must not put a cluster's worker on the embedded broker. */
function brokerList(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('Name a broker, like kafka-1:9092.');
  return text;
}

export function addRun(program: Command): void {
  program
    .command('run')
    .description('Run a worker. With the same data directory, it resumes.')
    .argument('[config...]', 'connector configs: .json or .properties files, or folders of them')
    .option('--data-dir <dir>', 'where topics and positions are kept', 'headrace-data')
    .option('--rest-port <port>', 'the REST port (default: 8083, or none with --once)', port)
    .option(
      '--kafka-port <port>',
      'the port for Kafka clients (default: 9092 if it is free, or none with --once)',
      port,
    )
    .option('--no-kafka-port', 'open no port for Kafka clients')
    .option('--host <address>', 'the address to listen on (default: 127.0.0.1)')
    .option('--kafka-host <address>', 'another address for the Kafka port')
    .option('--insecure', 'listen beyond loopback without a login')
    .option('--worker-config <file>', 'worker and broker settings, as .properties or .json')
    .option('--embedded', 'use the embedded broker though the worker config has bootstrap.servers')
    .addOption(
      new Option('--bootstrap-servers <list>', 'run on this Kafka cluster: host:port, comma-separated')
        .argParser(brokerList)
        .conflicts('embedded'),
    )
    .option('--once', 'move what is there now, print a summary and exit')
    .addOption(new Option('--watch', 'apply edits of the config files as they are saved').conflicts('once'))
    .option('--prune', 'delete the connectors whose files have been removed')
    .option('--json', 'print the summary of --once for a program')
    .addOption(new Option('--log-level <level>').choices(['debug', 'info', 'warn', 'error']).default('info'))
    .addOption(
      new Option('--log-format <format>', '(default: text on a terminal, otherwise json)').choices([
        'text',
        'json',
      ]),
    )
    .action(async (paths: string[], options: RunOptions) => {
      if (paths.length > 0) (await import('../../runtime/threads/spawn.js')).spawnEarly();
      await (await import('../run-worker.js')).runWorker(paths, options);
    });
}
