import {
  describeProblem,
  type Findings,
  messageOf,
  parseConfig,
  type Problem,
  type RawConfig,
} from '../../../core/sdk/index.js';
import { findByClass } from './class-names.js';
import { commonConfig, sinkConfig, sourceConfig } from './common-config.js';
import { checkConverter, ROLES } from './converters.js';
import { merge, parseTogether } from './parse-together.js';
import type { Plugin } from './plugins.js';
import { redactorFor } from './secrets.js';
import { readTopicCreation } from './topic-creation.js';

export interface Validation extends Findings {
  /** Undefined when the class is missing or unknown. */
  readonly plugin: Plugin | undefined;
}

export class InvalidConfigError extends Error {
  override readonly name = 'InvalidConfigError';

  constructor(readonly problems: readonly Problem[]) {
    super(problems.map(describeProblem).join('\n'));
  }
}

/** Every problem of a connector's config, by key. It contacts nothing. */
export function validateConnector(
  config: RawConfig,
  plugins: readonly Plugin[],
  workerConfig: RawConfig,
): Validation {
  const converters = ROLES.map((role) => checkConverter(role, config, workerConfig));
  const className = config['connector.class']?.trim();
  let plugin: Plugin | undefined;
  const classProblems: Problem[] = [];
  try {
    if (className) plugin = findByClass(plugins, className, 'Connector');
  } catch (error) {
    classProblems.push({ key: 'connector.class', message: messageOf(error) });
  }
  if (!plugin) {
    const { errors } = merge([parseConfig(commonConfig, config), ...converters]);
    return { plugin, errors: [...classProblems, ...errors], warnings: [] };
  }

  const { type, config: spec } = plugin.connector;
  const { errors, warnings } = merge([
    parseTogether([commonConfig, type === 'source' ? sourceConfig : sinkConfig, spec], config),
    ...converters,
    type === 'source' ? readTopicCreation(config) : checkDeadLetters(config),
  ]);
  const redact = redactorFor(spec, config);
  const redacted = ({ key, message }: Problem): Problem => ({ key, message: redact(message) });
  // An error about `transforms` has said all there is to say of `transforms.*`.
  const isNews = ({ key }: Problem): boolean => !errors.some((error) => key.startsWith(`${error.key}.`));
  return {
    plugin,
    errors: errors.map(redacted),
    warnings: [...warnings.filter(isNews), ...placeholders(config)].map(redacted),
  };
}

/** Connect would fill these in from a config provider. */
function placeholders(config: RawConfig): Problem[] {
  const message =
    'holds a ${provider:key} reference, which is taken literally: this version has no config providers.';
  return Object.entries(config).flatMap(([key, text]) =>
    !key.startsWith('_') && /\$\{\w+:[^${}]+\}/.test(text) ? { key, message } : [],
  );
}

function checkDeadLetters(config: RawConfig): Findings {
  const [topic, factor] = [
    'errors.deadletterqueue.topic.name',
    'errors.deadletterqueue.topic.replication.factor',
  ];
  const warnings: Problem[] = [];
  if (config[topic]?.trim() && config['errors.tolerance']?.trim().toLowerCase() !== 'all') {
    warnings.push({ key: topic, message: 'has no effect unless errors.tolerance is all.' });
  }
  if (Number(config[factor]) > 1)
    warnings.push({ key: factor, message: 'is lowered to 1: the embedded broker is one node.' });
  return { errors: [], warnings };
}
