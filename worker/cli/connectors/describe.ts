import type { ConnectorStatus, TaskStatus } from '../../runtime/status.js';
import { count, printable, table } from '../output.js';

export function describeList(all: readonly ConnectorStatus[]): string {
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
  lastProgress,
  retrying,
  counters = {},
  trace,
}: TaskStatus): string {
  const facts = [
    state,
    `${count(records)} records`,
    standby
      ? 'standing by'
      : partitions && `owns ${partitions.map(({ topic, partition }) => `${topic}-${partition}`).join(' ')}`,
    lastProgress && `last progress ${lastProgress}`,
    retrying && `failed attempts since ${retrying.since}: ${count(retrying.attempts)}`,
    ...Object.entries(counters).map(([counter, amount]) => `${counter}: ${count(amount)}`),
  ];
  const details = [waiting && `Waiting: ${waiting}`, trace].flatMap((line) => (line ? `\n    ${line}` : []));
  return `  task ${id}: ${facts.filter(Boolean).join(', ')}${details.join('')}`;
}

export function describeStatus({ name, type, connector, tasks }: ConnectorStatus): string {
  return printable(
    [
      `${name} (${type}): ${connector.state}`,
      ...(connector.trace ? [`  ${connector.trace}`] : []),
      ...tasks.map(describeTask),
    ].join('\n'),
  );
}
