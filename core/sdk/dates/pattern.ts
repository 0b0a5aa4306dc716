import { custom, type Setting } from '../config/setting.js';
import type { Logger } from '../context.js';

/** A run of one letter of SimpleDateFormat's. The letter `f` is ours: so many digits of a second's fraction. */
export interface Run {
  readonly letter: string;
  readonly count: number;
}

/** Literal text and runs of letters. */
export type DatePattern = readonly (string | Run)[];

/** SimpleDateFormat's letters, or those of DateTimeFormatter's that it has a match for. */
export type Dialect = 'java.text' | 'java.time';

const KNOWN: Record<Dialect, RegExp> = {
  'java.text': /^(?:[GyYMLwWDdFEuaHkKhmsSzZ]+|X{1,3})$/,
  'java.time': /^(?:[yuYwWDdaHkKhmsS]+|[MLEz]{1,4}|[GXZ]{1,3})$/,
};

export function parseDatePattern(text: string, dialect: Dialect): DatePattern {
  const tokens = text.matchAll(/''|'((?:[^']|'')*)'(?!')|([a-zA-Z])\2*|./gs);
  return [...tokens].map(([token, quoted, letter]) => {
    if (token === "'") throw new Error(`"${text}" has a quote that is never closed.`);
    if (token === "''") return "'";
    if (quoted !== undefined) return quoted.replaceAll("''", "'");
    if (letter === undefined && (dialect === 'java.text' || !'[]{}#'.includes(token))) return token;
    if (letter === undefined || !KNOWN[dialect].test(token)) {
      throw new Error(
        `${token} in "${text}" is not a supported date pattern. Put plain text in single quotes.`,
      );
    }
    const count = token.length;
    // To SimpleDateFormat, S counts milliseconds however often it is written, so .123456 adds two minutes.
    if (letter === 'S' && (count >= 3 || dialect === 'java.time')) return { letter: 'f', count };
    return { letter: letter === 'L' ? 'M' : letter === 'u' && dialect === 'java.time' ? 'y' : letter, count };
  });
}

/** Checks the text and keeps it as text, so that its default can be shown. */
export function datePattern(dialect: Dialect, absent: string, help: string): Setting<string> {
  const parse = (text: string): string => {
    parseDatePattern(text, dialect);
    return text;
  };
  return custom({ parse }, { default: absent, help });
}

export function hasAny(pattern: DatePattern, letters: string): boolean {
  return pattern.some((part) => typeof part !== 'string' && letters.includes(part.letter));
}

/** These work as in Java, which is seldom what their author meant. */
export function warnOfTraps(key: string, pattern: DatePattern, log: Logger): void {
  if (hasAny(pattern, 'Y') && !hasAny(pattern, 'w')) {
    log.warn(
      `${key}: Y is the year of the week, which in late December is the next one. The calendar year is y.`,
    );
  }
  if (hasAny(pattern, 'hK') && !hasAny(pattern, 'a')) {
    log.warn(`${key}: h and K count twelve hours, and there is no a for AM or PM. The hour of the day is H.`);
  }
}
