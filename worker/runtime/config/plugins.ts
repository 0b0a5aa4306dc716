import { BUILT_IN_CONNECTORS } from '../../../connectors/catalogue.js';
import type { Connector } from '../../../core/sdk/index.js';

export interface Plugin {
  /** The URL by which a task thread loads it. */
  readonly module: string;
  readonly classes: Connector['classes'];
  readonly connector: Connector;
}

export async function loadPlugin(module: string): Promise<Plugin> {
  const { default: connector } = (await import(module)) as { default: Connector };
  return { module, classes: connector.classes, connector };
}

export function loadPlugins(extraModules: readonly string[] = []): Promise<Plugin[]> {
  return Promise.all([...BUILT_IN_CONNECTORS, ...extraModules].map(loadPlugin));
}
