import { FatalError, messageOf } from '../errors.js';
import { didYouMean } from '../suggest.js';
import type { Setting } from './setting.js';
import type { ConfigSpec, Problem, RawConfig } from './spec.js';

export interface Findings {
  readonly errors: Problem[];
  readonly warnings: Problem[];
}

export interface Parsed<S> extends Findings {
  /** Undefined when there are errors. */
  readonly settings: S | undefined;
  /** The keys of the config that this spec does not know. */
  readonly unknown: string[];
}

class InvalidSetting extends Error {}

interface Given {
  readonly name: string;
  readonly text: string;
}

/** Reads a config against a spec, and lists every problem rather than stopping at the first. */
export function parseConfig<S>(spec: ConfigSpec<S>, raw: RawConfig): Parsed<S> {
  const findings: Findings = { errors: [], warnings: [] };
  const given = new Map(Object.entries(raw).map(([key, text]) => [key, text.trim()]));
  const values: Record<string, unknown> = {};

  for (const [key, setting] of Object.entries(spec.settings)) {
    const { keys } = setting;
    const spellings = keys ? [...given.keys()].filter((name) => keys.test(name)) : [key, ...setting.was];
    const used = spellings.flatMap((name): Given[] => {
      const text = setting.verbatim && given.has(name) ? raw[name] : given.get(name);
      return text || (text === '' && setting.mayBeEmpty) ? [{ name, text }] : [];
    });
    let name = used[0]?.name ?? key;
    try {
      values[key] = keys
        ? used.flatMap((member) => setting.parse(member.text, (name = member.name)))
        : readSetting(setting, used);
    } catch (error) {
      findings.errors.push({ key: name, message: messageOf(error) });
      Object.defineProperty(values, key, {
        get() {
          throw new InvalidSetting();
        },
      });
    }
    for (const spelling of spellings) given.delete(spelling);
  }

  const unknown = [...given]
    .filter(([key, text]) => !judgeUndeclared(spec, key, text, findings))
    .map(([key]) => key);
  // Each declared key has just been given a value of its declared type, which is all that S says.
  const settings = values as S;
  for (const rule of spec.rules ?? []) {
    try {
      for (const problem of rule(settings)) findings.errors.push(problem);
    } catch (error) {
      if (!(error instanceof InvalidSetting)) throw error;
    }
  }
  return { ...findings, unknown, settings: findings.errors.length === 0 ? settings : undefined };
}

function readSetting(setting: Setting<unknown>, [first, ...others]: readonly Given[]): unknown {
  const rival = others.find(({ text }) => text !== first?.text);
  if (rival) throw new Error(`${rival.name} is another name for this key and has another value. Keep one.`);
  if (first) return setting.parse(first.text, first.name);
  if (setting.absent) return setting.absent.value;
  throw new Error(`is required. ${setting.help}`);
}

function judgeUndeclared(spec: ConfigSpec, key: string, text: string, findings: Findings): boolean {
  const { delegated = [], inert = {}, refused = {} } = spec;
  const [pattern] = [...delegated, ...Object.keys(inert), ...Object.keys(refused)]
    .filter((name) => name === key || (name.endsWith('*') && key.startsWith(name.slice(0, -1))))
    .sort((a, b) => Number(b === key) - Number(a === key) || b.length - a.length);
  if (pattern === undefined) return false;
  if (text === '' || delegated.includes(pattern)) return true;
  const refusal = refused[pattern];
  if (!refusal) findings.warnings.push({ key, message: `has no effect. ${inert[pattern]}` });
  else if (!refusal.unless?.some((value) => value.toLowerCase() === text.toLowerCase())) {
    findings.errors.push({ key, message: `is not supported. ${refusal.why}` });
  }
  return true;
}

/** The settings of a config that is expected to be valid. */
export function settingsFrom<S>(spec: ConfigSpec<S>, raw: RawConfig): S {
  const { settings, errors } = parseConfig(spec, raw);
  if (settings === undefined) throw new FatalError(errors.map(describeProblem).join('\n'));
  return settings;
}

export function describeProblem({ key, message }: Problem): string {
  return `${key}: ${message}`;
}

export function declaredKeys(spec: ConfigSpec): string[] {
  return Object.entries(spec.settings).flatMap(([key, setting]) => [key, ...setting.was]);
}

export function unknownKey(key: string, known: Iterable<string>): Problem {
  return { key, message: `is not a known key, and has no effect.${didYouMean(key, known)}` };
}

/** The keys that start with `prefix`, without it. */
export function withPrefix(raw: RawConfig, prefix: string): RawConfig {
  const entries = Object.entries(raw).filter(([key]) => key.startsWith(prefix));
  return Object.fromEntries(entries.map(([key, text]) => [key.slice(prefix.length), text]));
}
