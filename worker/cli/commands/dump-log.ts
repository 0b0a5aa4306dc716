import fs from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import type { Dumped } from '../../../core/cluster/embedded/dump.js';
import { codeOf, FatalError, messageOf } from '../../../core/sdk/index.js';
import { EXIT } from '../exit.js';
import { print, readableRecord } from '../output.js';

interface DumpOptions {
  readonly records?: boolean;
  readonly json?: boolean;
}

export function addDumpLog(program: Command): void {
  program
    .command('dump-log')
    .description('Print and check segments and indexes. Exits 1 if any is damaged.')
    .argument('<path...>', ".log, .index or .timeindex files, or a partition's folder")
    .option('--records', "print each batch's records too")
    .option('--json', 'print a JSON object a line')
    .action((paths: string[], options: DumpOptions) =>
      dump(paths, options).catch((error: unknown) => {
        throw codeOf(error) === undefined ? error : new FatalError(messageOf(error));
      }),
    );
}

async function dump(paths: readonly string[], options: DumpOptions): Promise<void> {
  const { dumpFile, isDumpable } = await import('../../../core/cluster/embedded/dump.js');
  const filesIn = (given: string): string[] => {
    if (!fs.statSync(given).isDirectory()) return [given];
    const names = fs.readdirSync(given).filter(isDumpable).sort();
    if (names.length === 0)
      throw new FatalError(`${given} holds no segments. Name a partition's folder, such as orders-0.`);
    return names.map((name) => path.join(given, name));
  };
  for (const file of paths.flatMap(filesIn)) {
    if (!options.json) await print(`${file}\n`);
    for await (const dumped of dumpFile(file, options.records ?? false)) {
      if (dumped.entry.problem !== undefined) process.exitCode = EXIT.failed;
      const text = options.json
        ? JSON.stringify({ file, ...dumped.entry, records: dumped.records?.map(readableRecord) })
        : describe(dumped);
      if (!(await print(`${text}\n`))) return;
    }
  }
}

function describe({ entry, records = [] }: Dumped): string {
  const facts = Object.entries(entry).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}: ${value}`,
  );
  return [
    `  ${facts.join('  ')}`,
    ...records.map((record) => `    ${JSON.stringify(readableRecord(record))}`),
  ].join('\n');
}
