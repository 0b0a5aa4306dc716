import { type ConnectorContext, didYouMean } from '../../core/sdk/index.js';
import { matchesAny, type NamePattern } from './setting-syntax.js';
import type { CaptureSettings } from './settings.js';
import { fullName, type TableId } from './table.js';

/** What differs between the databases: which keys list the namespaces, and which namespaces are the server's own. */
export interface Namespaces {
  readonly key: 'schema' | 'database';
  readonly include: readonly NamePattern[];
  readonly exclude: readonly NamePattern[];
  isBuiltIn(namespace: string): boolean;
}

export function passes(
  include: readonly NamePattern[],
  exclude: readonly NamePattern[],
  name: string,
): boolean {
  return include.length > 0 ? matchesAny(include, name) : !matchesAny(exclude, name);
}

/** Which tables are captured. Each call runs the user's patterns, so ask once a table, not once a row. */
export class TableFilter {
  readonly #settings: CaptureSettings;

  constructor(
    settings: CaptureSettings,
    readonly namespaces: Namespaces,
  ) {
    this.#settings = settings;
  }

  capturesNamespace(namespace: string): boolean {
    const { include, exclude } = this.namespaces;
    if (this.#settings['table.ignore.builtin'] && this.namespaces.isBuiltIn(namespace)) return false;
    return passes(include, exclude, namespace);
  }

  /** The signal table is captured whatever the lists say. */
  captures(id: TableId): boolean {
    const { 'table.include.list': include, 'table.exclude.list': exclude } = this.#settings;
    return (
      isSignalTable(this.#settings, id) ||
      (this.capturesNamespace(id.namespace) && passes(include, exclude, fullName(id)))
    );
  }

  inFirstSnapshot(id: TableId): boolean {
    return this.captures(id) && passes(this.#settings['snapshot.include.collection.list'], [], fullName(id));
  }

  /** A table may be made later, so a pattern that matches nothing is only a warning. */
  warnOfUnmatched(existing: readonly TableId[], { log }: ConnectorContext): void {
    const names = existing.map(fullName);
    for (const { text, pattern } of this.#settings['table.include.list']) {
      const matched = existing.filter((id) => pattern.test(fullName(id)));
      if (matched.some((id) => this.captures(id))) continue;
      const hint =
        matched.length > 0
          ? ` Its ${this.namespaces.key} is left out by ${this.namespaces.key}.include.list or ${this.namespaces.key}.exclude.list.`
          : didYouMean(text, names) ||
            (text.includes('.') ? '' : ` Write it as ${this.namespaces.key}.table.`);
      log.warnOnce(
        `unmatched ${text}`,
        `"${text}" matches no table that can be captured (table.include.list).${hint}`,
      );
    }
  }
}

export function isSignalTable(settings: CaptureSettings, id: TableId): boolean {
  return (
    settings['signal.data.collection']?.replace(/["`]/g, '').toLowerCase() === fullName(id).toLowerCase()
  );
}
