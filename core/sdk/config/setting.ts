import { didYouMean } from '../suggest.js';

/** One declared key. */
export interface Setting<T> {
  /** Connect's name for the type. */
  readonly type: 'STRING' | 'PASSWORD' | 'BOOLEAN' | 'LONG' | 'LIST';
  readonly help: string;
  /** Older spellings, which still work. */
  readonly was: readonly string[];
  /** What an absent key means. Undefined where the key is required. */
  readonly absent: { readonly value: T } | undefined;
  /** Whether empty text is a value, rather than the key being absent. */
  readonly mayBeEmpty: boolean;
  /** Whether white space around the text is part of the value. */
  readonly verbatim?: true | undefined;
  /** For a family of keys: matches each member. */
  readonly keys?: RegExp;
  /** The only values that it takes, where there is such a list. */
  readonly choices?: readonly string[];
  /** Reads text, trimmed unless `verbatim`. What it throws is shown after the key, so it never quotes a secret. */
  parse(text: string, key?: string): T;
  /** The parts of the text that must not be shown. */
  secrets(text: string): readonly string[];
}

/** With neither `default` nor `optional`, a key is required. An empty value counts as absent, unless `mayBeEmpty`. */
export interface SettingOptions<T> {
  readonly help: string;
  readonly default?: T;
  readonly optional?: true;
  readonly mayBeEmpty?: true;
  readonly verbatim?: true;
  readonly was?: readonly string[];
}

type Declared<T, O> = Setting<O extends { optional: true } ? T | undefined : T>;

interface Range {
  readonly min?: number;
  readonly max?: number;
}

/** A setting with its own syntax, such as a URL. The other builders are made from this one. */
export function custom<T, const O extends SettingOptions<T>>(
  syntax: Pick<Setting<T>, 'parse'> & Partial<Pick<Setting<T>, 'type' | 'secrets' | 'choices'>>,
  options: O,
): Declared<T, O> {
  const absent =
    options.optional === true || options.default !== undefined ? { value: options.default } : undefined;
  const setting: Setting<T | undefined> = {
    type: 'STRING',
    secrets: () => [],
    ...syntax,
    help: options.help,
    was: options.was ?? [],
    mayBeEmpty: options.mayBeEmpty ?? false,
    ...(options.verbatim && { verbatim: true }),
    absent,
  };
  // `absent.value` is undefined only under `optional`, which is the case that Declared spells out.
  return setting as Declared<T, O>;
}

export function string<const O extends SettingOptions<string>>(options: O): Declared<string, O> {
  return custom<string, O>({ parse: (text) => text }, options);
}

export function secret<const O extends SettingOptions<string>>(options: O): Declared<string, O> {
  return custom<string, O>({ type: 'PASSWORD', parse: (text) => text, secrets: (text) => [text] }, options);
}

export function boolean<const O extends SettingOptions<boolean>>(options: O): Declared<boolean, O> {
  const parse = (text: string): boolean => {
    if (!/^(true|false)$/i.test(text)) throw new Error(`"${text}" is neither true nor false.`);
    return text.toLowerCase() === 'true';
  };
  return custom<boolean, O>({ type: 'BOOLEAN', parse }, options);
}

export function integer<const O extends SettingOptions<number> & Range>(options: O): Declared<number, O> {
  const { min = -Infinity, max = Infinity } = options;
  const parse = (text: string): number => {
    if (!/^[+-]?\d+$/.test(text)) throw new Error(`"${text}" is not a whole number.`);
    const value = Number(text);
    if (value < min) throw new Error(`${text} is too small: the least is ${min}.`);
    if (value > max) throw new Error(`${text} is too large: the most is ${max}.`);
    // Java configs write Long.MAX_VALUE for "no limit".
    return Math.max(Number.MIN_SAFE_INTEGER, Math.min(value, Number.MAX_SAFE_INTEGER));
  };
  return custom<number, O>({ type: 'LONG', parse }, options);
}

/** Milliseconds, from 0 unless `min` says otherwise. */
export function duration<const O extends SettingOptions<number> & Range>(options: O): Declared<number, O> {
  return integer<O>({ min: 0, ...options });
}

/** One of `choices`, in any letter case; the result is spelt as in `choices`. */
export function choice<const C extends string, const O extends SettingOptions<NoInfer<C>>>(
  choices: readonly C[],
  options: O,
): Declared<C, O> {
  const parse = (text: string): C => {
    const found = choices.find((candidate) => candidate.toLowerCase() === text.toLowerCase());
    if (found !== undefined) return found;
    throw new Error(`"${text}" is not one of ${choices.join(', ')}.${didYouMean(text, choices)}`);
  };
  return custom<C, O>({ parse, choices }, options);
}

export function splitList(text: string): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter((item) => item !== '');
}

/** Comma-separated. Absent, it is empty unless `default` says otherwise. */
export function list(
  options: Omit<SettingOptions<readonly string[]>, 'optional'>,
): Setting<readonly string[]> {
  return custom<readonly string[], typeof options>(
    { type: 'LIST', parse: splitList },
    { default: [], ...options },
  );
}

/**
 * A family of keys with a variable part, such as `column.mask.with.<n>.chars`. It is declared under a name that
 * shows the shape. `keys` matches each member, and `read` gets the groups of that match.
 */
export function family<T>(
  keys: RegExp,
  read: (text: string, ...groups: string[]) => T,
  options: { readonly help: string; readonly secret?: true },
): Setting<readonly T[]> {
  const parse = (text: string, key = ''): T[] => [read(text, ...(keys.exec(key)?.slice(1) ?? []))];
  const secrets = (text: string): string[] => (options.secret ? [text] : []);
  return { ...custom({ parse, secrets }, { help: options.help, default: [] }), keys };
}
