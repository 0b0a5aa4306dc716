import type { RawConfig } from '../../core/sdk/index.js';
import type { ConnectorRunner } from '../runtime/connector-runner.js';
import { masked } from '../runtime/masks.js';
import type { ConnectorStatus } from '../runtime/status.js';
import type { StoredStatus } from '../runtime/stores/status-store.js';
import { VERSION } from '../runtime/version.js';
import type { Worker } from '../runtime/worker.js';

export interface ConnectorInfo {
  readonly name: string;
  readonly config: RawConfig;
  readonly tasks: readonly { connector: string; task: number }[];
  readonly type: ConnectorStatus['type'];
}

export function infoOf(worker: Worker, { name, type, shares, stored }: ConnectorRunner): ConnectorInfo {
  return {
    name,
    config: masked(worker.services, stored.config),
    tasks: shares.map((_, task) => ({ connector: name, task })),
    type,
  };
}

export function statusOf(runner: ConnectorRunner, workerId: string): ConnectorStatus {
  const { name, connector, tasks, type } = runner.status();
  const here = <T extends StoredStatus>(status: T): T => ({
    ...status,
    worker_id: status.worker_id ?? workerId,
    version: VERSION,
  });
  return { name, connector: here(connector), tasks: tasks.map(here), type };
}

export function tasksOf(worker: Worker, { name, shares, stored }: ConnectorRunner): object[] {
  return shares.map((share, task) => ({
    id: { connector: name, task },
    config: masked(worker.services, { ...stored.config, ...share }),
  }));
}
