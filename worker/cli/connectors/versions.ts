import type { Command } from 'commander';
import type { VersionBody } from '../../rest/history-routes.js';
import { differingKeys } from '../../runtime/file-standing.js';
import { type ApiOptions, withApiOptions } from '../api.js';
import { wholeNumber } from '../arguments.js';
import { show, table } from '../output.js';
import type { ExportOptions } from './export.js';
import { done, named } from './named.js';

export function addVersions(group: Command): void {
  withApiOptions(
    group
      .command('diff')
      .description('Show where files and connectors differ. Exits 1 if any do.')
      .argument('[config...]', '(default: the files that the worker has read)'),
  ).action(async (paths: string[], options: ApiOptions) => (await import('./diff.js')).diff(paths, options));

  withApiOptions(
    group
      .command('export')
      .description('Write its config to a file, or print it. Secrets become references to the environment.')
      .argument('<name>')
      .argument('[file]', 'a .json or .properties file'),
  )
    .option('--with-secrets', 'with --data-dir: write the secrets themselves')
    .action(async (name: string, file: string | undefined, options: ExportOptions) =>
      (await import('./export.js')).exportConnector(name, file, options),
    );

  named(group, 'history', 'Show its earlier configs.', async (api, name, options) =>
    show(options, await api<VersionBody[]>('GET', ['connectors', name, 'history']), describeHistory),
  );

  named<ApiOptions & { to?: number }>(
    group,
    'rollback',
    'Give it an earlier config.',
    async (api, name, options) => {
      await api('POST', ['connectors', name, 'rollback'], { body: { version: options.to } });
      done(options, name, 'rolled back');
    },
  ).option('--to <version>', 'a version from "history" (default: the one before this)', wholeNumber);
}

function describeHistory(versions: readonly VersionBody[]): string {
  const rows = versions.map(({ version, config, replacedAt }, at) => {
    const before = versions[at + 1];
    const changed = before && (differingKeys(config, before.config).join(', ') || 'a secret');
    return [String(version), replacedAt ?? 'in force', changed ?? ''];
  });
  return table([['VERSION', 'UNTIL', 'CHANGED'], ...rows]);
}
