import type { Logger } from 'pino';
import type { Backend } from '../../core/cluster/backend.js';
import { EmbeddedCluster } from '../../core/cluster/embedded/embedded-cluster.js';
import type { RawConfig } from '../../core/sdk/index.js';

export function openBackend(dataDir: string, config: RawConfig, log: Logger): Promise<Backend> {
  return EmbeddedCluster.open({ dataDir, config, report: log });
}
