import { type CharSet, isWord } from './characters.js';

/** Whether a place between two characters is of some kind. */
export type Anchor = (text: string, at: number) => boolean;

export const textStart: Anchor = (_text, at) => at === 0;
export const textEnd: Anchor = (text, at) => at === text.length;

export const wordBoundary: Anchor = (text, at) =>
  (at > 0 && isWord(text.charCodeAt(at - 1))) !== (at < text.length && isWord(text.charCodeAt(at)));

/** With `unixLines`, Java's `d` flag, only a line feed ends a line. */
export function lineEnders(unixLines: boolean): CharSet {
  if (unixLines) return (code) => code === 0x0a;
  return (code) => code === 0x0a || code === 0x0d || code === 0x85 || code === 0x2028 || code === 0x2029;
}

function splitsCrLf(text: string, at: number, unixLines: boolean): boolean {
  return !unixLines && text[at - 1] === '\r' && text[at] === '\n';
}

export function lineStart(unixLines: boolean): Anchor {
  const ends = lineEnders(unixLines);
  return (text, at) =>
    at < text.length && (at === 0 || (ends(text.charCodeAt(at - 1)) && !splitsCrLf(text, at, unixLines)));
}

export function lineEnd(unixLines: boolean): Anchor {
  const ends = lineEnders(unixLines);
  return (text, at) => at === text.length || (ends(text.charCodeAt(at)) && !splitsCrLf(text, at, unixLines));
}

export function lastLineEnd(unixLines: boolean): Anchor {
  const endsLine = lineEnd(unixLines);
  return (text, at) =>
    endsLine(text, at) && text.length - at <= (splitsCrLf(text, at + 1, unixLines) ? 2 : 1);
}
