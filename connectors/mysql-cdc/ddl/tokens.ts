/** What decides how a statement reads: the server, and the session that ran it. */
export interface Dialect {
  readonly isMariadb: boolean;
  /** As in a versioned comment: 80402 for 8.4.2. */
  readonly version: number;
  readonly lowerCaseNames: boolean;
  readonly charsetWidth: (name: string) => number | undefined;
  readonly ansiQuotes: boolean;
  readonly backslashEscapes: boolean;
  readonly realAsFloat: boolean;
  readonly explicitTimestamps: boolean;
}

export type Token =
  | { readonly kind: 'word' | 'name' | 'text' | 'number' | 'hex' | 'bits' | 'symbol'; readonly text: string }
  | { readonly kind: 'group'; readonly text: '('; readonly tokens: Token[] };

const WORD = String.raw`[\w$\u0080-\uffff]`;
const LEXEME = new RegExp(
  [
    String.raw`(?<blank>[ \t-\r]+|(?:#|--(?=[\0- ]|$))[^\n]*)`,
    String.raw`(?<comment>/\*(?:(?<marker>M?!)(?<version>\d{5,6})?)?)`,
    String.raw`[xX]'(?<hex>[\da-fA-F]*)'|0x(?<hex0>[\da-fA-F]+)(?!${WORD})`,
    String.raw`[bB]'(?<bits>[01]*)'|0b(?<bits0>[01]+)(?!${WORD})`,
    String.raw`[nN]?(?<single>')|(?<quote>["\x60])`,
    String.raw`(?<!${WORD}\.?|\x60\.?)(?<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)(?!${WORD})`,
    `(?<word>${WORD}+)`,
    String.raw`\*/|[^]`,
  ].join('|'),
  'y',
);
const ESCAPES = new Map(
  Object.entries({ 0: '\0', b: '\b', n: '\n', r: '\r', t: '\t', Z: '\x1a', '%': '\\%', _: '\\_' }),
);

/** Splits a statement into tokens, with what is in parentheses as one token. It reads any text without failing. */
export function tokenize(sql: string, dialect: Dialect): Token[] {
  const top: Token[] = [];
  const outer: Token[][] = [];
  let tokens = top;
  for (let at = 0; at < sql.length;) {
    LEXEME.lastIndex = at;
    const { 0: text = ' ', groups = {} } = LEXEME.exec(sql) ?? {};
    const { blank, comment, marker, version, number, word } = groups;
    const [hex, bits, quote] = [
      groups.hex ?? groups.hex0,
      groups.bits ?? groups.bits0,
      groups.single ?? groups.quote,
    ];
    at += text.length;
    if (comment) {
      if (!isExecuted(marker, Number(version ?? 0), dialect))
        at = (sql.indexOf('*/', at) + 1 || sql.length) + 1;
    } else if (quote) {
      const isName = quote === '`' || (quote === '"' && dialect.ansiQuotes);
      const quoted = unquote(sql, at, quote, !isName && dialect.backslashEscapes);
      tokens.push({ kind: isName ? 'name' : 'text', text: quoted.text });
      at = quoted.end;
    } else if (hex !== undefined) tokens.push({ kind: 'hex', text: hex.length % 2 ? `0${hex}` : hex });
    else if (bits !== undefined) tokens.push({ kind: 'bits', text: bits });
    else if (number ?? word) tokens.push({ kind: number ? 'number' : 'word', text });
    else if (text === '(') {
      const inner: Token[] = [];
      tokens.push({ kind: 'group', text, tokens: inner });
      outer.push(tokens);
      tokens = inner;
    } else if (text === ')') tokens = outer.pop() ?? top;
    else if (!blank && text !== '*/' && text !== ';') tokens.push({ kind: 'symbol', text });
  }
  return top;
}

function isExecuted(marker: string | undefined, version: number, dialect: Dialect): boolean {
  if (!marker || version > dialect.version) return false;
  if (marker === 'M!') return dialect.isMariadb;
  // MariaDB passes over what is meant for MySQL 5.7 and later.
  return !dialect.isMariadb || version < 50700 || version > 99999;
}

function unquote(sql: string, start: number, quote: string, escapes: boolean): { text: string; end: number } {
  let text = '';
  let at = start;
  for (; at < sql.length; at++) {
    const character = sql.charAt(at);
    if (escapes && character === '\\') text += ESCAPES.get(sql.charAt(++at)) ?? sql.charAt(at);
    else if (character !== quote) text += character;
    else if (sql.charAt(at + 1) === quote) text += sql.charAt(++at);
    else break;
  }
  return { text, end: at + 1 };
}
