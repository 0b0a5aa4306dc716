import { DEFAULT_CONVERTER, DEFAULT_HEADER_CONVERTER } from '../../../core/convert/index.js';
import {
  type Converter,
  type ConverterContext,
  type ConverterDefinition,
  type ConverterRole,
  defineConfig,
  type Findings,
  messageOf,
  type RawConfig,
  settingsFrom,
  withPrefix,
} from '../../../core/sdk/index.js';
import { findByClass } from './class-names.js';
import { parseTogether, under } from './parse-together.js';
import type { Steps } from './plugins.js';

export const ROLES = ['key', 'value', 'header'] as const;

export const ONE_VERSION = { 'plugin.version': 'There is one version of each plugin.' };
const anyConverter = defineConfig({}, { inert: ONE_VERSION });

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

export function isConverterKey(key: string): boolean {
  return ROLES.some((role) => key.startsWith(`${role}.converter.`));
}

/** The worker's keys for the converters that a connector leaves to it. */
export function inheritedKeys(config: RawConfig, workerConfig: RawConfig): RawConfig {
  const prefixes = ROLES.flatMap((role) => (config[`${role}.converter`]?.trim() ? [] : `${role}.converter.`));
  return Object.fromEntries(
    Object.entries(workerConfig).filter(([key]) => prefixes.some((prefix) => key.startsWith(prefix))),
  );
}

export function checkConverter(
  role: ConverterRole,
  config: RawConfig,
  workerConfig: RawConfig,
  steps: Steps,
): Findings {
  const prefix = `${role}.converter`;
  try {
    const { definition, config: own } = choose(role, config, workerConfig, steps);
    const { errors, warnings } = under(`${prefix}.`, parseTogether([anyConverter, definition.config], own));
    return { errors, warnings: warnings.filter(({ key }) => key in config) };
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
