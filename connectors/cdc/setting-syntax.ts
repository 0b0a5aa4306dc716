import { custom, type Pattern, type Setting, splitList, wholeMatch } from '../../core/sdk/index.js';

export interface NamePattern {
  readonly text: string;
  readonly pattern: Pattern;
}

/** Debezium's patterns match a whole name, in any letter case. */
export function namePattern(text: string): NamePattern {
  return { text, pattern: wholeMatch(`(?i)${text}`) };
}

/** A comma ends a pattern unless it is escaped, or inside braces or brackets. */
export function parsePatterns(text: string): NamePattern[] {
  const parts = text.match(/(?:\\.|\{[^{}]*\}|\[[^\]]*\]|[^,])+/gs) ?? [];
  return parts
    .map((part) => part.trim())
    .filter((part) => part !== '')
    .map(namePattern);
}

export function patterns(help: string, was: readonly string[] = []): Setting<readonly NamePattern[]> {
  const options = { default: [], was, help };
  return custom<readonly NamePattern[], typeof options>({ type: 'LIST', parse: parsePatterns }, options);
}

export function matchesAny(list: readonly NamePattern[], name: string): boolean {
  return list.some(({ pattern }) => pattern.test(name));
}

/** `table:column,column;table:column` becomes one pattern for each column's full name, in the key's order. */
export function parseKeyColumns(text: string): NamePattern[] {
  return text.split(';').flatMap((entry) => {
    if (entry.trim() === '') return [];
    const [table = '', columns = '', ...rest] = entry.split(':').map((part) => part.trim());
    if (table === '' || columns === '' || rest.length > 0)
      throw new Error(`"${entry.trim()}" is not of the form table:column,column.`);
    return splitList(columns).map((column) => namePattern(`(?:${table})\\.(?:${column})`));
  });
}

export type Operation = 'c' | 'u' | 'd' | 't';

export function parseSkipped(text: string): readonly Operation[] {
  return splitList(text.toLowerCase()).flatMap((item) => {
    if (item === 'c' || item === 'u' || item === 'd' || item === 't') return item;
    if (item === 'none') return [];
    throw new Error(`"${item}" is not one of c, u, d, t, none.`);
  });
}

export function parsePrefix(text: string): string {
  if (/^[\w.-]+$/.test(text)) return text;
  throw new Error(`"${text}" may hold only letters, digits, hyphens, dots and underscores.`);
}
