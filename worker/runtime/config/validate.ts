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
import type { Plugin, Plugins } from './plugins.js';
import { redactor, secretsOf } from './secrets.js';
import { readChain } from './transforms.js';
import { readTopicCreation } from './topic-creation.js';

export interface Validation extends Findings {
  /** Undefined when the class is missing or unknown. */
  readonly plugin: Plugin | undefined;
  /** What tasks are given. */
  readonly resolved: RawConfig;
  /** The texts that no message may show. */
  readonly secrets: readonly string[];
}

export class InvalidConfigError extends Error {
  override readonly name = 'InvalidConfigError';

  constructor(readonly problems: readonly Problem[]) {
    super(problems.map(describeProblem).join('\n'));
  }
}

/** Every problem of a connector's config, by key. It contacts nothing. */
export function validateConnector(config: RawConfig, plugins: Plugins, workerConfig: RawConfig): Validation {
  const converters = ROLES.map((role) => checkConverter(role, config, workerConfig, plugins));
  const className = config['connector.class']?.trim();
  let plugin: Plugin | undefined;
  const classProblems: Problem[] = [];
  try {
    if (className) plugin = findByClass(plugins.connectors, className, 'Connector');
  } catch (error) {
    classProblems.push({ key: 'connector.class', message: messageOf(error) });
  }
  if (!plugin) {
    const { errors } = merge([parseConfig(commonConfig, config), ...converters]);
    return {
      plugin,
      resolved: config,
      secrets: secretsOf(undefined, config),
      errors: [...classProblems, ...errors],
      warnings: [],
    };
  }

  const { type, config: spec } = plugin.connector;
  const { errors, warnings } = merge([
    parseTogether([commonConfig, type === 'source' ? sourceConfig : sinkConfig, spec], config),
    ...converters,
    readChain(config, plugins),
    checkDeadLetters(config),
    ...(type === 'source' ? [readTopicCreation(config)] : []),
  ]);
  const secrets = secretsOf(spec, config);
  const redact = redactor(secrets);
  const redacted = ({ key, message }: Problem): Problem => ({ key, message: redact(message) });
  return {
    plugin,
    resolved: config,
    secrets,
    errors: errors.map(redacted),
    warnings: [...warnings, ...placeholders(config)].map(redacted),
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
