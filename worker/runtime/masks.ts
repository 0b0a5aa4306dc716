import type { ConfigSpec, Problem, RawConfig } from '../../core/sdk/index.js';
import { findByClass } from './config/class-names.js';
import type { Plugins } from './config/plugins.js';
import { maskSecrets, restoreSecrets } from './config/secrets.js';

function specOf({ connectors }: Plugins, config: RawConfig): ConfigSpec | undefined {
  try {
    return findByClass(connectors, config['connector.class'] ?? '', 'Connector').connector.config;
  } catch {
    // A config whose class is unknown is still shown, and its secrets are then told by their names.
    return undefined;
  }
}

export function masked({ plugins }: { plugins: Plugins }, config: RawConfig): RawConfig {
  return maskSecrets(specOf(plugins, config), config, plugins);
}

export function unmasked(
  { plugins }: { plugins: Plugins },
  sent: RawConfig,
  stored: RawConfig,
): { config: RawConfig; problems: Problem[] } {
  return restoreSecrets(specOf(plugins, stored), sent, stored, plugins);
}
