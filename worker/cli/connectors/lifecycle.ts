import { type Command, Option } from 'commander';
import type { ApiOptions } from '../api.js';
import { wholeNumber } from '../arguments.js';
import { done, named } from './named.js';

const CHANGES = [
  ['pause', 'paused', 'Flush and stop its tasks.'],
  ['stop', 'stopped', 'Flush and remove its tasks, so that its offsets can be changed.'],
  ['resume', 'resumed', 'Start its tasks again.'],
] as const;

export function addLifecycle(group: Command): void {
  for (const [verb, result, help] of CHANGES) {
    named(group, verb, help, async (api, name, options) => {
      await api('PUT', ['connectors', name, verb]);
      done(options, name, result);
    });
  }

  named<ApiOptions & { task?: number; onlyFailed?: boolean }>(
    group,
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
    .addOption(new Option('--only-failed', 'leave alone whatever has not failed').conflicts('task'));

  named<ApiOptions & { release?: boolean }>(
    group,
    'delete',
    'Delete it. Its topics, positions and offsets stay.',
    async (api, name, options) => {
      let notice: string | undefined;
      await api('DELETE', ['connectors', name], {
        query: options.release ? 'release=true' : undefined,
        onNotice: (text) => (notice = text),
      });
      done(options, name, options.release ? 'released and deleted' : 'deleted', notice);
    },
  ).option(
    '--release',
    'free what its upstream keeps for it, such as a replication slot, and clear its offsets',
  );
}
