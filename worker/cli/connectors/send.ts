import type { ConnectorInfo } from '../../rest/connector-bodies.js';
import { type Api, type ApiOptions, withApi } from '../api.js';
import { printable, show } from '../output.js';

export async function send(
  verb: 'create' | 'update',
  paths: readonly string[],
  options: ApiOptions,
): Promise<void> {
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
