import { type Command, Option } from 'commander';
import { DEFAULT_URL } from '../api.js';
import { pairs, repeated, wholeNumber } from '../arguments.js';
import type { ImportOptions } from '../import/run-import.js';
import type { CutoverOptions } from '../import/sides.js';

const DIR = 'headrace-import';
const REGISTRY = 'the old schema registry, with any login (default: the one that the connectors name)';

export function addImport(program: Command): void {
  program
    .command('import')
    .description(
      "Write a running Kafka Connect's connectors out as files to review. It changes nothing there.",
    )
    .requiredOption('--from <url>', "the old worker's REST address, with any login")
    .option('--worker-properties <file>', "the old worker's properties, for its converters and its brokers")
    .option('--dir <dir>', 'where to write', DIR)
    .option(
      '--map-host <old=new>',
      'change a host, or host:port, wherever a config names it (may be repeated)',
      pairs,
    )
    .option(
      '--secrets-file <file>',
      "write the secrets' values there, as shell commands that only you can read",
    )
    .option('--plugin-path <list>', "plugins that stand in for the old worker's own")
    .option('--registry <url>', REGISTRY)
    .addOption(
      new Option('--keep-registry', 'go on using the old schema registry').conflicts([
        'registry',
        'url',
        'dataDir',
      ]),
    )
    .option('--url <url>', "copy the registry's subjects into this worker now")
    .addOption(new Option('--data-dir <dir>', 'or into this data directory').conflicts('url'))
    .option('--force', 'overwrite the files of an earlier import')
    .option('--json', 'print for a program')
    .action(async (options: ImportOptions) => (await import('../import/run-import.js')).runImport(options));

  program
    .command('cutover')
    .description('Move imported connectors, and the sinks of their topics, from the old worker to this one.')
    .argument('<name...>', 'the connectors')
    .option('--dir <dir>', "the import's folder", DIR)
    .option('--url <url>', "this worker's REST address", DEFAULT_URL)
    .addOption(new Option('--rollback', 'move them back').conflicts(['leave', 'topic']))
    .option(
      '--drain-seconds <n>',
      'how long to wait for sinks; what they have not committed by then is copied',
      wholeNumber,
      90,
    )
    .option(
      '--leave <name>',
      'a connector that shares their topics and stays behind (may be repeated)',
      repeated,
    )
    .option(
      '--topic <name>',
      'a topic that they write, where the old worker does not track that (may be repeated)',
      repeated,
    )
    .option('--from <url>', "the old worker's REST address, with any login (default: the import's)")
    .option(
      '--bootstrap-servers <list>',
      "the old cluster's brokers (default: those in its worker's properties)",
    )
    .option('--registry <url>', REGISTRY)
    .option('--force', 'with --rollback: go on though the original could not use what was written here')
    .option('--json', 'print for a program')
    .action(async (names: string[], options: CutoverOptions) =>
      (await import('../import/run-cutover.js')).runCutover(names, options),
    );
}
