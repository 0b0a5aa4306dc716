import type { Command } from 'commander';
import type { PluginBody } from '../../rest/plugin-routes.js';
import { type ApiOptions, withApi, withApiOptions } from '../api.js';
import { show, table } from '../output.js';
import { done, named } from './named.js';

export function addListings(group: Command): void {
  named<ApiOptions & { reset?: boolean }>(
    group,
    'topics',
    'Show the topics that it has used.',
    async (api, name, options) => {
      // The routes below take any name, and a slip would look like a connector that has done nothing.
      await api('GET', ['connectors', name]);
      if (options.reset) {
        await api('PUT', ['connectors', name, 'topics', 'reset']);
        return done(options, name, 'its topics are forgotten until it uses them again');
      }
      const body = await api<Record<string, { topics: string[] }>>('GET', ['connectors', name, 'topics']);
      show(options, body[name]?.topics ?? [], (topics) => topics.join('\n') || 'It has used no topics.');
    },
  ).option('--reset', 'forget them');

  withApiOptions(group.command('plugins').description('Show the connectors that the worker can run.'))
    .option('--all', 'also its converters, transforms and predicates')
    .action((options: ApiOptions & { all?: boolean }) =>
      withApi(options, async (api) => {
        const query = `connectorsOnly=${!options.all}`;
        show(options, await api<PluginBody[]>('GET', ['connector-plugins'], { query }), (plugins) =>
          table([['TYPE', 'CLASS'], ...plugins.map((plugin) => [plugin.type, plugin.class])]),
        );
      }),
    );
}
