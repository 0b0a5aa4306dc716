import type { Dialect, Token } from './tokens.js';

/** The reader does not know what a statement did. The table's definition must then come from the server. */
export class Unreadable extends Error {}

/** A run of tokens, read from the left. Keywords are given in lower case. */
export class Phrase {
  readonly #tokens: readonly Token[];
  #at = 0;

  constructor(
    tokens: readonly Token[],
    readonly dialect: Dialect,
  ) {
    this.#tokens = tokens;
  }

  get isDone(): boolean {
    return this.#at >= this.#tokens.length;
  }

  peek(ahead = 0): Token | undefined {
    return this.#tokens[this.#at + ahead];
  }

  next(): Token {
    const token = this.#tokens[this.#at++];
    if (!token) throw new Unreadable('it ends too soon');
    return token;
  }

  /** What is left, to be read without moving this phrase. */
  rest(): Phrase {
    return new Phrase(this.#tokens.slice(this.#at), this.dialect);
  }

  /** Whether one of the choices comes next. A choice is keywords or symbols with spaces between. */
  sees(...choices: string[]): boolean {
    return choices.some((choice) => this.#matches(choice));
  }

  /** Passes the first of the choices that comes next, and returns it. */
  take(...choices: string[]): string | undefined {
    const choice = choices.find((each) => this.#matches(each));
    this.#at += choice?.split(' ').length ?? 0;
    return choice;
  }

  /** Passes everything up to and including one of the choices. */
  seek(...choices: string[]): string | undefined {
    for (; !this.isDone; this.#at++) {
      const choice = this.take(...choices);
      if (choice) return choice;
    }
    return undefined;
  }

  name(): string {
    const { kind, text } = this.next();
    if (kind !== 'word' && kind !== 'name' && kind !== 'text')
      throw new Unreadable(`"${text}" is not a name`);
    return text;
  }

  /** What is in the parentheses that come next, if any do. */
  group(): Phrase | undefined {
    const token = this.peek();
    if (token?.kind !== 'group') return undefined;
    this.#at++;
    return new Phrase(token.tokens, this.dialect);
  }

  /** What is left, cut at its commas. */
  split(): Phrase[] {
    const parts: Token[][] = [[]];
    for (const token of this.#tokens.slice(this.#at)) {
      if (token.kind === 'symbol' && token.text === ',') parts.push([]);
      else parts.at(-1)?.push(token);
    }
    return parts.filter((part) => part.length > 0).map((part) => new Phrase(part, this.dialect));
  }

  #matches(choice: string): boolean {
    return choice.split(' ').every((word, ahead) => {
      const token = this.peek(ahead);
      return (token?.kind === 'word' || token?.kind === 'symbol') && token.text.toLowerCase() === word;
    });
  }
}
