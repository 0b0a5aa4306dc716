import type { Setting } from './setting.js';

/** A config as Connect stores it. */
export type RawConfig = Readonly<Record<string, string>>;

export interface Problem {
  readonly key: string;
  readonly message: string;
}

export type Declarations = Readonly<Record<string, Setting<unknown>>>;

export type ValuesOf<D extends Declarations> = {
  readonly [K in keyof D]: D[K] extends Setting<infer T> ? T : never;
};

export interface Refusal {
  /** Why, and what to do instead. */
  readonly why: string;
  /** Values that ask for nothing, such as `false`, and so are accepted. */
  readonly unless?: readonly string[];
}

/**
 * Every upstream key is declared, inert or refused: none is accepted and then ignored.
 * A delegated, inert or refused key that ends in `*` stands for all that start with it; the longest match decides.
 */
export interface ConfigSpec<S = unknown> {
  readonly settings: Declarations;
  /** Families of keys that something else reads and checks, such as a converter's. */
  readonly delegated?: readonly string[];
  /** Keys that have no meaning here, each with the reason. They draw a warning. */
  readonly inert?: Readonly<Record<string, string>>;
  /** Keys that ask for something we cannot do. They are errors. */
  readonly refused?: Readonly<Record<string, Refusal>>;
  /**
   * Rules that span keys. So that every problem is listed at once, it runs though some keys are invalid:
   * reading one of those ends it, and what it had yielded by then is kept. So put independent rules apart.
   */
  readonly rules?: readonly Rule<S>[];
}

// Declared through a method so that a spec of particular settings is also a ConfigSpec<unknown>.
type Rule<S> = { rule(settings: S): Iterable<Problem> }['rule'];

export type SettingsOf<Spec> = Spec extends ConfigSpec<infer S> ? S : never;

/** The result's `settings` keep their types, so that one spec can be spread into another. */
export function defineConfig<const D extends Declarations>(
  settings: D,
  rest: NoInfer<Omit<ConfigSpec<ValuesOf<D>>, 'settings'>> = {},
): ConfigSpec<ValuesOf<D>> & { readonly settings: D } {
  return { settings, ...rest };
}
