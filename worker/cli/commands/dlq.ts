import type { Command } from 'commander';
import { withApiOptions } from '../api.js';
import { wholeNumber } from '../arguments.js';
import type { DlqOptions } from '../records/dlq.js';

const actions = (): Promise<typeof import('../records/dlq.js')> => import('../records/dlq.js');

export function addDlq(program: Command): void {
  const dlq = program.command('dlq').description("Look at a connector's dead letters, and replay them.");
  const command = (usage: string, description: string): Command =>
    withApiOptions(dlq.command(usage).description(description));

  command('list <name>', 'Count its dead letters by cause, and list the open ones.')
    .option('--cause <id>', 'list only those with this cause')
    .option('--all', 'list the settled ones too')
    .option('--limit <count>', 'list at most this many', wholeNumber, 20)
    .option('--after <id>', 'start after this letter')
    .action(async (name: string, options: DlqOptions) => (await actions()).list(name, options));

  command('show <name> <id>', 'Show one dead letter, with its record decoded.').action(
    async (name: string, id: string, options: DlqOptions) => (await actions()).showOne(name, id, options),
  );

  command('replay <name> [id...]', 'Have this sink write its open dead letters. Exits 1 if some stay open.')
    .option('--cause <id>', 'only those with this cause')
    .option('--force', 'also where it cannot be told whether a newer record has the same key')
    .action(async (name: string, ids: string[], options: DlqOptions) =>
      (await actions()).replay(name, ids, options),
    );

  command('dismiss <name> [id...]', 'Close dead letters without writing them.')
    .option('--cause <id>', 'those with this cause')
    .option('--all', 'all that are open')
    .action(async (name: string, ids: string[], options: DlqOptions) =>
      (await actions()).dismiss(name, ids, options),
    );
}
