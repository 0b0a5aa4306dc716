import type { FastifyInstance } from 'fastify';
import { RefusedError } from '../../core/cluster/cluster.js';
import type { RawConfig } from '../../core/sdk/index.js';
import { toRawConfig, withName } from '../runtime/config/raw-config.js';
import type { ConnectorRunner } from '../runtime/connector-runner.js';
import { masked } from '../runtime/masks.js';
import { versionOf } from '../runtime/stores/history.js';
import type { Worker } from '../runtime/worker.js';
import { infoOf } from './connector-bodies.js';
import { type ByName, numberIn, objectIn, required } from './request.js';

export interface VersionBody {
  readonly version: number;
  readonly config: RawConfig;
  /** Null for the config in force. */
  readonly replacedAt: string | null;
}

export interface FileBody {
  readonly name: string;
  readonly path: string;
}

function earlierConfig(
  { name, stored }: Pick<ConnectorRunner, 'name' | 'stored'>,
  wanted: number | undefined,
): RawConfig {
  const { history = [] } = stored;
  const found = history.find(({ version }) => wanted === undefined || version === wanted);
  if (found) return found.config;
  const kept = history.map(({ version }) => version).join(', ');
  throw new RefusedError(
    'not-found',
    kept === ''
      ? `Connector ${name} has no earlier config.`
      : `Connector ${name} has no earlier version ${wanted}. These are kept: ${kept}.`,
  );
}

/** Headrace's own routes, which set a connector's config beside its earlier ones and beside its file. */
export function historyRoutes(app: FastifyInstance, worker: Worker): void {
  app.get<ByName>('/connectors/:name/history', async ({ params }): Promise<VersionBody[]> => {
    const { stored } = worker.connector(params.name);
    const current = { version: versionOf(stored), config: stored.config, replacedAt: null };
    return [current, ...(stored.history ?? [])].map((each) => ({
      ...each,
      config: masked(worker.services, each.config),
    }));
  });

  app.post<ByName>('/connectors/:name/rollback', async ({ params, body }) => {
    const version = numberIn(objectIn(body ?? {}), 'version');
    return infoOf(worker, await worker.update(params.name, (runner) => earlierConfig(runner, version)));
  });

  app.post<ByName>('/connectors/:name/diff', async ({ params, body }) =>
    worker.files.compare(params.name, withName(toRawConfig(body), params.name)),
  );

  app.get('/connector-files', async (): Promise<FileBody[]> =>
    [...worker.files.paths()].map(([name, path]) => ({ name, path })),
  );

  app.put<ByName>('/connector-files/:name', async ({ params, body }, reply) => {
    await worker.files.noteExport(params.name, required(numberIn(objectIn(body), 'version'), 'version'));
    return reply.code(204).send();
  });
}
