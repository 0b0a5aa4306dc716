import { type NamePattern, namePattern } from '../cdc/setting-syntax.js';

export function parseSlotName(text: string): string {
  if (/^[a-z\d_]{1,63}$/.test(text)) return text;
  throw new Error(`"${text}" may hold only lower-case letters, digits and underscores, and at most 63.`);
}

/** As SQL reads a name: in lower case, unless it is in double quotes. */
export function parsePublicationName(text: string): string {
  const quoted = /^"(.+)"$/s.exec(text)?.[1];
  if (quoted === undefined && text.includes(',')) throw new Error('names several publications. Name one.');
  const name = quoted?.replaceAll('""', '"') ?? text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  if (Buffer.byteLength(name) > 63) throw new Error('is longer than 63 bytes.');
  return name;
}

export function parsePlaceholder(text: string): string {
  if (!text.startsWith('hex:') || /^hex:(?:[\da-fA-F]{2})+$/.test(text)) return text;
  throw new Error('starts with hex:, which must be followed by pairs of hexadecimal digits.');
}

export interface IdentityRule {
  readonly tables: NamePattern;
  /** As in `pg_class.relreplident`. */
  readonly identity: string;
  readonly index: string | undefined;
}

export function parseIdentityRules(text: string): IdentityRule[] {
  return text.split(',').map((entry) => {
    const [, tables, kind, index] =
      /^([^\s:]+):(DEFAULT|FULL|NOTHING|INDEX\s+(\S+))$/i.exec(entry.trim()) ?? [];
    if (tables === undefined || kind === undefined)
      throw new Error(
        `"${entry.trim()}" is not a pattern, a colon, and one of DEFAULT, FULL, NOTHING, INDEX name.`,
      );
    return { tables: namePattern(tables), identity: kind.charAt(0).toLowerCase(), index };
  });
}
