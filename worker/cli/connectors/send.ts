import type { ConnectorInfo } from '../../rest/connector-bodies.js';
import { type Api, type ApiOptions, withApi } from '../api.js';
import { printable, show } from '../output.js';

export async function send(
  verb: 'create' | 'update',
  paths: readonly string[],
  options: ApiOptions,
): Promise<void> {
  const files = (await import('./readable-files.js')).readableFiles(paths);
  const sendAll = async (api: Api): Promise<void> => {
    const results: ConnectorInfo[] = [];
    for (const { config = {}, initialState } of files) {
      const { name = '' } = config;
      results.push(
        verb === 'create'
          ? await api<ConnectorInfo>('POST', ['connectors'], {
              body: { name, config, initial_state: initialState },
            })
          : await api<ConnectorInfo>('PUT', ['connectors', name, 'config'], { body: config }),
      );
      if (!options.json) console.log(`${printable(name)}: ${verb}d.`);
    }
    if (options.json) show(options, results, () => '');
  };
  await withApi(options, sendAll, true);
}
