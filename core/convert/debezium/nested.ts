import {
  declaredKeys,
  describeProblem,
  family,
  parseConfig,
  settingsFrom,
  unknownKey,
  type Converter,
  type ConverterContext,
  type ConverterDefinition,
  type ConverterRole,
  type Problem,
  type Setting,
} from '../../sdk/index.js';
import { urlSecrets } from '../registry/urls.js';

// A converter that hands work to another takes that one's keys under a prefix.

export type NestedKeys = readonly (readonly [key: string, text: string])[];

const SECRET = String.raw`.*(?:user\.info|token|password|keystore\.key)|request\.header\..*`;

function keysUnder(prefix: string, pattern: string, help: string): Setting<NestedKeys> {
  const keys = new RegExp(`^${prefix.replaceAll('.', '\\.')}(${pattern})$`);
  return family(keys, (text, key = '') => [key, text] as const, { help });
}

export function plainKeys(prefix: string, help: string): Setting<NestedKeys> {
  return { ...keysUnder(prefix, `(?!(?:${SECRET})$).+`, help), secrets: urlSecrets };
}

export function secretKeys(prefix: string): Setting<NestedKeys> {
  const help = 'Those of its keys that hold a password, a token or a private key.';
  return { ...keysUnder(prefix, SECRET, help), type: 'PASSWORD', secrets: (text) => [text] };
}

export function nestedProblems({ config }: ConverterDefinition, prefix: string, keys: NestedKeys): Problem[] {
  return parseConfig(config, Object.fromEntries(keys)).errors.map(({ key, message }) => ({
    key: prefix + key,
    message,
  }));
}

export async function createNested(
  definition: ConverterDefinition,
  prefix: string,
  keys: NestedKeys,
  role: ConverterRole,
  context: ConverterContext,
): Promise<Converter> {
  const raw = Object.fromEntries(keys);
  const { warnings, unknown } = parseConfig(definition.config, raw);
  for (const problem of [
    ...warnings,
    ...unknown.map((key) => unknownKey(key, declaredKeys(definition.config))),
  ]) {
    const message = `${role}.converter.${prefix}${describeProblem(problem)}`;
    context.log.warnOnce(message, message);
  }
  return definition.create(settingsFrom(definition.config, raw), role, context);
}
