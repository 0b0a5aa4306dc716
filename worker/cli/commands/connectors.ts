import type { Command } from 'commander';
import type { ConnectorInfo } from '../../rest/connector-bodies.js';
import type { ConnectorStatus } from '../../runtime/status.js';
import { type ApiOptions, withApi, withApiOptions } from '../api.js';
import { describeList, describeStatus } from '../connectors/describe.js';
import { addLifecycle } from '../connectors/lifecycle.js';
import { addListings } from '../connectors/listings.js';
import { named } from '../connectors/named.js';
import { addOffsets } from '../connectors/offsets.js';
import { send } from '../connectors/send.js';
import { addVersions } from '../connectors/versions.js';
import { show, table } from '../output.js';

export function addConnectors(program: Command): void {
  const group = program
    .command('connectors')
    .description("List, create, pause and inspect a worker's connectors.");

  withApiOptions(
    group.command('list', { isDefault: true }).description('Show each connector and its state.'),
  ).action((options: ApiOptions) =>
    withApi(options, async (api) => {
      const all = await api<Record<string, { status: ConnectorStatus }>>('GET', ['connectors'], {
        query: 'expand=status',
      });
      show(
        options,
        Object.values(all).map(({ status }) => status),
        describeList,
      );
    }),
  );

  for (const verb of ['create', 'update'] as const) {
    const help =
      verb === 'create'
        ? 'Create connectors from files.'
        : 'Give connectors the configs in these files, creating any that are missing.';
    withApiOptions(group.command(verb).description(help).argument('<config...>')).action(
      (paths: string[], options: ApiOptions) => send(verb, paths, options),
    );
  }

  named(group, 'get', 'Show its config, with secrets masked.', async (api, name, options) => {
    const info = await api<ConnectorInfo>('GET', ['connectors', name]);
    show(options, info, ({ config }) => table(Object.entries(config)));
  });
  named(
    group,
    'status',
    'Show its tasks, what they own, and why any is held up.',
    async (api, name, options) =>
      show(options, await api<ConnectorStatus>('GET', ['connectors', name, 'status']), describeStatus),
  );
  addLifecycle(group);
  addOffsets(group);
  addListings(group);
  addVersions(group);
}
