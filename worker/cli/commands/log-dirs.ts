import type { Command } from 'commander';
import type { DiskUsage, TopicInfo } from '../../../core/cluster/cluster.js';
import { type ApiOptions, withApi, withApiOptions } from '../api.js';
import { printable, show, size, table } from '../output.js';

export function addLogDirs(program: Command): void {
  withApiOptions(
    program
      .command('log-dirs')
      .description('Show the disk space that each partition takes, and what is left.'),
  ).action((options: ApiOptions) =>
    withApi(options, async (api) => {
      const [dirs, topics] = await Promise.all([
        api<DiskUsage[]>('GET', ['log-dirs']),
        api<TopicInfo[]>('GET', ['topics']),
      ]);
      const partitions = topics
        .flatMap(({ name: topic, partitions: all }) =>
          all.map(({ partition, bytes, offline }) => ({ topic, partition, bytes, offline })),
        )
        .sort((a, b) => b.bytes - a.bytes);
      const rows = partitions.map(({ topic, partition, bytes, offline }) => [
        `${topic}-${partition}`,
        offline ?? size(bytes),
      ]);
      show(options, { dirs, partitions }, () =>
        [...dirs.map(describeDir), table([['PARTITION', 'SIZE'], ...rows])].join('\n'),
      );
    }),
  );
}

function describeDir({ broker, path, usedBytes, freeBytes, budgetBytes, reserveBytes }: DiskUsage): string {
  if (broker !== undefined)
    return printable(`Broker ${broker}, ${path}: ${size(usedBytes)} used; ${size(freeBytes)} free`);
  const budget = budgetBytes === null ? '' : ` of a budget of ${size(budgetBytes)}`;
  return `${path}: ${size(usedBytes)} used${budget}; ${size(freeBytes)} free, of which ${size(reserveBytes)} is reserved`;
}
