import { CONVERTERS, DEFAULT_CONVERTER } from '../../../core/convert/index.js';
import {
  type Converter,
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

export const ROLES = ['key', 'value'] as const;

interface Choice {
  readonly definition: ConverterDefinition;
  readonly config: RawConfig;
}

/** A connector that names a converter brings all its settings. One that names none gets the worker's, and may adjust it. */
function choose(role: ConverterRole, config: RawConfig, workerConfig: RawConfig): Choice {
  const key = `${role}.converter`;
  const merged = config[key]?.trim()
    ? config
    : { ...workerConfig, ...config, [key]: workerConfig[key] ?? '' };
  const className = merged[key]?.trim();
  const definition = className ? findByClass(CONVERTERS, className, 'Converter') : DEFAULT_CONVERTER;
  return { definition, config: withPrefix(merged, `${key}.`) };
}

export const CONVERTER_KEYS = ROLES.map((role) => `${role}.converter.*`);

export function checkConverter(role: ConverterRole, config: RawConfig, workerConfig: RawConfig): Findings {
  const prefix = `${role}.converter`;
  try {
    const { definition, config: own } = choose(role, config, workerConfig);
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

export function createConverter(
  role: ConverterRole,
  config: RawConfig,
  workerConfig: RawConfig,
): NamedConverter {
  const { definition, config: own } = choose(role, config, workerConfig);
  return {
    role,
    className: definition.classes[0],
    converter: definition.create(settingsFrom(definition.config, own), role),
  };
}
