import type { Command } from 'commander';
import type { GroupBody } from '../../rest/group-routes.js';
import { type ApiOptions, withApi, withApiOptions } from '../api.js';
import { count, plural, printable, show, table } from '../output.js';
import { addResetOffsets } from './reset-offsets.js';

export function addGroups(program: Command): void {
  const group = program.command('groups').description('Inspect consumer groups, and move their offsets.');
  withApiOptions(
    group.command('list', { isDefault: true }).description('Show each group and its lag.'),
  ).action((options: ApiOptions) =>
    withApi(options, async (api) => show(options, await api<GroupBody[]>('GET', ['groups']), describeList)),
  );
  withApiOptions(
    group
      .command('describe')
      .description("Show each partition's owner and lag, and any idle members.")
      .argument('<group>'),
  ).action((id: string, options: ApiOptions) =>
    withApi(options, async (api) =>
      show(options, await api<GroupBody>('GET', ['groups', id]), describeGroup),
    ),
  );
  addResetOffsets(group);
}

function describeList(groups: readonly GroupBody[]): string {
  if (groups.length === 0) return 'There are no groups.';
  const rows = groups.map(({ id, state, members, partitions }) => [
    id,
    state,
    count(members.length),
    count(partitions.reduce((total, { lag }) => total + lag, 0)),
  ]);
  return table([['GROUP', 'STATE', 'MEMBERS', 'LAG'], ...rows]);
}

function describeGroup({ id, state, members, partitions }: GroupBody): string {
  const nameOf = ({ clientId, instanceId, host }: GroupBody['members'][number]): string =>
    [instanceId ?? clientId, host && `(${host})`].filter(Boolean).join(' ');
  const names = new Map(members.map((member) => [member.memberId, nameOf(member)]));
  const rows = partitions.map(({ topic, partition, offset, endOffset, lag, owner }) => [
    topic,
    ...[partition, offset ?? '-', endOffset, lag].map(String),
    names.get(owner ?? '') ?? '-',
  ]);
  const idle = members.filter((member) => member.partitions.length === 0).map(nameOf);
  return [
    printable(`${id}: ${state}, ${plural(members.length, 'member')}`),
    table([['TOPIC', 'PARTITION', 'OFFSET', 'END', 'LAG', 'OWNER'], ...rows]),
    ...(idle.length > 0 ? [printable(`Idle, with no partition: ${idle.join(', ')}`)] : []),
  ].join('\n');
}
