/** A comment, a string, a word or number, or one sign. */
const TOKEN = /\/\/[^\n]*|\/\*[^]*?\*\/|"(?:[^"\\]|\\[^])*"|'(?:[^'\\]|\\[^])*'|[\w.]+|\S/g;

const tokensOf = (text: string): string[] =>
  (text.match(TOKEN) ?? []).filter((token) => !/^\/[/*]/.test(token));

/** The file without its spacing and comments. It works on the text, since protobufjs rounds an int64 default. */
export const exactIdentity = (text: string): string => tokensOf(text).join(' ');

/**
 * The file without the order of its imports, options, fields and enum values either. Messages keep theirs, since
 * a record names its message by position.
 */
export function normalizedIdentity(text: string): string {
  const tokens = tokensOf(text);
  let at = 0;

  const block = (): string => {
    const [ordered, loose]: [string[], string[]] = [[], []];
    while (at < tokens.length && tokens[at] !== '}') {
      const words = statement();
      if (words.length > 0)
        (words[0] === 'message' || words.includes('group') ? ordered : loose).push(words.join(' '));
    }
    at++;
    return `{ ${[...loose.sort(), ...ordered].join(' ; ')} }`;
  };

  const statement = (): string[] => {
    const words: string[] = [];
    // Braces within brackets or after an option's name hold a value, whose order may matter.
    for (let depth = 0; at < tokens.length;) {
      const token = tokens[at++] ?? '';
      if (depth === 0 && token === ';') break;
      if (depth === 0 && token === '{' && words[0] !== 'option') return [...words, block()];
      if (token === '{' || token === '[') depth++;
      if (token === '}' || token === ']') depth--;
      words.push(token);
    }
    return words;
  };

  return block();
}
