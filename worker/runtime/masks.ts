import type { Problem, RawConfig } from '../../core/sdk/index.js';
import type { Plugins } from './config/plugins.js';
import { maskSecrets, restoreSecrets } from './config/secrets.js';
import { validateConnector } from './config/validate.js';

interface Context {
  readonly plugins: Plugins;
  readonly workerConfig: RawConfig;
}

export function masked({ plugins, workerConfig }: Context, config: RawConfig): RawConfig {
  return maskSecrets(validateConnector(config, plugins, workerConfig).plugin?.connector.config, config);
}

export function unmasked(
  { plugins, workerConfig }: Context,
  sent: RawConfig,
  stored: RawConfig,
): { config: RawConfig; problems: Problem[] } {
  return restoreSecrets(validateConnector(stored, plugins, workerConfig).plugin?.connector.config, sent, stored);
}
