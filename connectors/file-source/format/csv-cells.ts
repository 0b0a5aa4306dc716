export type Cell = string | null;

/** An empty `quote` or `escape` means that there is none. */
export interface Dialect {
  readonly separator: string;
  /** One space after a separator is part of it. */
  readonly isSpaced: boolean;
  readonly quote: string;
  readonly escape: string;
  readonly skipsSpaceBeforeQuote: boolean;
  /** What an empty field is without quotes, and with them. */
  readonly empty: '' | null;
  readonly emptyQuoted: '' | null;
}

/** `unclosed`: the lines ran out inside quotes. `stray`: text follows a closing quote. */
export type Split = Cell[] | 'unclosed' | 'stray';

/**
 * Splits one row, asking for more lines while a quote is open. A streaming parser would not do: after a stray quote,
 * reading must start again at the next line, and each row must end at a known byte.
 */
export function splitRow(first: string, more: () => string | undefined, dialect: Dialect): Split {
  const { separator, quote, escape, empty } = dialect;
  if (!dialect.isSpaced && !(quote && first.includes(quote)) && !(escape && first.includes(escape))) {
    const cells = first.split(separator);
    return empty === null ? cells.map((cell) => cell || null) : cells;
  }
  const cells: Cell[] = [];
  let line = first;
  const isEscape = (at: number): boolean =>
    line[at] === escape && [quote, escape, separator].includes(line[at + 1] ?? '\n');
  const pastSpaces = (from: number): number => {
    let at = from;
    while ((line[at] === ' ' || line[at] === '\t') && line[at] !== separator) at++;
    return at;
  };

  for (let at = 0; at <= line.length; at++) {
    if (dialect.isSpaced && at > 0 && line[at] === ' ') at++;
    const opening = dialect.skipsSpaceBeforeQuote ? pastSpaces(at) : at;
    const isQuoted = line[opening] === quote;
    if (isQuoted) at = opening + 1;
    let [text, from] = ['', at];
    for (; ; at++) {
      if (isQuoted && at >= line.length) {
        const next = more();
        if (next === undefined) return 'unclosed';
        text += `${line.slice(from)}\n`;
        [line, from, at] = [next, 0, -1];
      } else if (isEscape(at) || (isQuoted && line[at] === quote && line[at + 1] === quote)) {
        text += line.slice(from, at);
        from = ++at;
      } else if (at >= line.length || line[at] === (isQuoted ? quote : separator)) {
        break;
      }
    }
    text += line.slice(from, at);
    if (isQuoted) at = pastSpaces(at + 1);
    if (at < line.length && line[at] !== separator) return 'stray';
    cells.push(text || (isQuoted ? dialect.emptyQuoted : empty));
  }
  return cells;
}

export function isBlank(cell: Cell | undefined): boolean {
  return !cell || cell.trim() === '';
}

/** The count of cells up to the last that has something in it. */
export function widthOf(cells: readonly Cell[]): number {
  return cells.findLastIndex((cell) => !isBlank(cell)) + 1;
}
