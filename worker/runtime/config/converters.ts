import { DEFAULT_CONVERTER, DEFAULT_HEADER_CONVERTER } from '../../../core/convert/index.js';
import {
  type Converter,
  type ConverterContext,
  type ConverterDefinition,
  type ConverterRole,
  declaredKeys,
  type Findings,
  messageOf,
  parseConfig,
  type Problem,
  type RawConfig,
  settingsFrom,
  unknownKey,
  withPrefix,
} from '../../../core/sdk/index.js';
import { findByClass } from './class-names.js';
import type { Steps } from './plugins.js';

export const ROLES = ['key', 'value', 'header'] as const;

interface Choice {
  readonly definition: ConverterDefinition;
  readonly config: RawConfig;
}

export function rolesOf({ roles }: ConverterDefinition): readonly ConverterRole[] {
  return roles ?? ['key', 'value'];
}

/** A connector that names a converter brings all its settings. One that names none gets the worker's, and may adjust it. */
function choose(
  role: ConverterRole,
  config: RawConfig,
  workerConfig: RawConfig,
  { converters }: Steps,
): Choice {
  const key = `${role}.converter`;
  const merged = config[key]?.trim()
    ? config
    : { ...workerConfig, ...config, [key]: workerConfig[key] ?? '' };
  const className = merged[key]?.trim();
  const suitable = converters.filter((each) => rolesOf(each).includes(role));
  const fallback = role === 'header' ? DEFAULT_HEADER_CONVERTER : DEFAULT_CONVERTER;
  const definition = className ? findByClass(suitable, className, 'Converter') : fallback;
  return { definition, config: withPrefix(merged, `${key}.`) };
}

export const CONVERTER_KEYS = ROLES.map((role) => `${role}.converter.*`);

export function checkConverter(
  role: ConverterRole,
  config: RawConfig,
  workerConfig: RawConfig,
  steps: Steps,
): Findings {
  const prefix = `${role}.converter`;
  try {
    const { definition, config: own } = choose(role, config, workerConfig, steps);
    const { errors, warnings, unknown } = parseConfig(definition.config, own);
    const prefixed = ({ key, message }: Problem): Problem => ({ key: `${prefix}.${key}`, message });
    const strangers = unknown.map((key) => unknownKey(key, declaredKeys(definition.config)));
    return {
      errors: errors.map(prefixed),
      warnings: [...warnings, ...strangers].map(prefixed).filter(({ key }) => key in config),
    };
  } catch (error) {
    return { errors: [{ key: prefix, message: messageOf(error) }], warnings: [] };
  }
}

export interface NamedConverter {
  readonly role: ConverterRole;
  readonly className: string;
  readonly converter: Converter;
}

export async function createConverter(
  role: ConverterRole,
  { config, workerConfig }: { config: RawConfig; workerConfig: RawConfig },
  steps: Steps,
  context: ConverterContext,
): Promise<NamedConverter> {
  const { definition, config: own } = choose(role, config, workerConfig, steps);
  return {
    role,
    className: definition.classes[0],
    converter: await definition.create(settingsFrom(definition.config, own), role, context),
  };
}
