import type { Command } from 'commander';
import type { ConnectorInfo } from '../../rest/connector-routes.js';
import type { Gap } from '../../runtime/sink-offsets.js';
import type { ConnectorStatus, TaskStatus } from '../../runtime/status.js';
import { type Api, type ApiOptions, withApi, withApiOptions } from '../api.js';
import { wholeNumber } from '../arguments.js';
import { count, printable, show, table } from '../output.js';

export function addConnectors(program: Command): void {
  const group = program
    .command('connectors')
    .description("List, create, pause and inspect a worker's connectors.");
  const named = <O extends ApiOptions>(
    verb: string,
    help: string,
    act: (api: Api, name: string, options: O) => Promise<void>,
  ): Command =>
    withApiOptions(group.command(verb).description(help).argument('<name>')).action(
      (name: string, options: O) => withApi(options, (api) => act(api, name, options)),
    );
  const done = (options: ApiOptions, name: string, result: string): void =>
    show(options, { name, result }, () => `${printable(name)}: ${result}.`);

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

  named('get', 'Show its config, with secrets masked.', async (api, name, options) => {
    const info = await api<ConnectorInfo>('GET', ['connectors', name]);
    show(options, info, ({ config }) => table(Object.entries(config)));
  });
  named('status', 'Show its tasks, what they own, and why any is held up.', async (api, name, options) =>
    show(options, await api<ConnectorStatus>('GET', ['connectors', name, 'status']), describeStatus),
  );
  for (const verb of ['pause', 'resume']) {
    named(
      verb,
      verb === 'pause' ? 'Flush and stop its tasks.' : 'Start its tasks again.',
      async (api, name, options) => {
        await api('PUT', ['connectors', name, verb]);
        done(options, name, `${verb}d`);
      },
    );
  }
  named<ApiOptions & { task?: number; onlyFailed?: boolean }>(
    'restart',
    'Restart it and its tasks.',
    async (api, name, options) => {
      const query = `includeTasks=true&onlyFailed=${options.onlyFailed ?? false}`;
      if (options.task === undefined) await api('POST', ['connectors', name, 'restart'], { query });
      else await api('POST', ['connectors', name, 'tasks', options.task, 'restart']);
      done(options, name, 'restarted');
    },
  )
    .option('--task <id>', 'restart just this task', wholeNumber)
    .option('--only-failed', 'leave alone whatever has not failed');
  named('delete', 'Delete it. Its topics, positions and offsets stay.', async (api, name, options) => {
    await api('DELETE', ['connectors', name]);
    done(options, name, 'deleted');
  });
  named(
    'accept-gap',
    'Let a sink go on past records that were removed before it read them.',
    async (api, name, options) =>
      show(
        options,
        await api<{ gaps: Gap[] }>('POST', ['connectors', name, 'accept-gap']),
        ({ gaps }) =>
          gaps
            .map(
              ({ topic, partition, from, to }) =>
                `${topic}-${partition}: moved from offset ${from} to ${to}.`,
            )
            .join('\n') || 'There is no gap.',
      ),
  );
}

async function send(verb: 'create' | 'update', paths: readonly string[], options: ApiOptions): Promise<void> {
  const [{ readConnectorFiles }, { insistOnValid }] = await Promise.all([
    import('../config-files.js'),
    import('../review.js'),
  ]);
  const files = readConnectorFiles(paths);
  insistOnValid(files.map((file) => ({ ...file, errors: [...file.errors], warnings: [] })));
  const sendAll = async (api: Api): Promise<void> => {
    const results: ConnectorInfo[] = [];
    for (const { config = {}, startsPaused } of files) {
      const { name = '' } = config;
      results.push(
        verb === 'create'
          ? await api<ConnectorInfo>('POST', ['connectors'], {
              body: { name, config, initial_state: startsPaused ? 'PAUSED' : undefined },
            })
          : await api<ConnectorInfo>('PUT', ['connectors', name, 'config'], { body: config }),
      );
      if (!options.json) console.log(`${printable(name)}: ${verb}d.`);
    }
    if (options.json) show(options, results, () => '');
  };
  await withApi(options, sendAll, true);
}

function describeList(all: readonly ConnectorStatus[]): string {
  if (all.length === 0) return 'There are no connectors. Add one: headrace connectors create CONFIG';
  const rows = all.map(({ name, type, connector, tasks }) => {
    const states = tasks.map(({ state }) => state);
    const tally = [...new Set(states)].map(
      (state) => `${states.filter((each) => each === state).length} ${state.toLowerCase()}`,
    );
    return [
      name,
      type,
      connector.state,
      tally.join(', ') || 'none',
      count(tasks.reduce((total, { records }) => total + records, 0)),
    ];
  });
  return table([['NAME', 'TYPE', 'STATE', 'TASKS', 'RECORDS'], ...rows]);
}

function describeTask({
  id,
  state,
  records,
  partitions,
  standby,
  waiting,
  counters = {},
  trace,
}: TaskStatus): string {
  const facts = [
    state,
    `${count(records)} records`,
    standby
      ? 'standing by'
      : partitions && `owns ${partitions.map(({ topic, partition }) => `${topic}-${partition}`).join(' ')}`,
    ...Object.entries(counters).map(([counter, amount]) => `${counter}: ${count(amount)}`),
  ];
  const details = [waiting && `Waiting: ${waiting}`, trace].flatMap((line) => (line ? `\n    ${line}` : []));
  return `  task ${id}: ${facts.filter(Boolean).join(', ')}${details.join('')}`;
}

function describeStatus({ name, type, connector, tasks }: ConnectorStatus): string {
  return printable(
    [
      `${name} (${type}): ${connector.state}`,
      ...(connector.trace ? [`  ${connector.trace}`] : []),
      ...tasks.map(describeTask),
    ].join('\n'),
  );
}
