import type { Command } from 'commander';
import { type Api, type ApiOptions, withApi, withApiOptions } from '../api.js';
import { printable, show } from '../output.js';

/** Adds a command that acts on one connector. */
export function named<O extends ApiOptions>(
  group: Command,
  verb: string,
  help: string,
  act: (api: Api, name: string, options: O) => Promise<void>,
): Command {
  return withApiOptions(group.command(verb).description(help).argument('<name>')).action(
    (name: string, options: O) => withApi(options, (api) => act(api, name, options)),
  );
}

export function done(options: ApiOptions, name: string, result: string, notice?: string): void {
  show(options, { name, result, notice }, () =>
    printable(`${name}: ${result}.${notice ? `\n${notice}` : ''}`),
  );
}
