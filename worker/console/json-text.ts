// JSON is handled as tokens, since JSON.parse rounds numbers past 2^53.
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:]+/g;
const MAX_INDENT = 20;

export function indented(json: string): string {
  let depth = 0;
  const line = (): string => `\n${'  '.repeat(Math.max(0, Math.min(depth, MAX_INDENT)))}`;
  const laidOut = (token: string): string => {
    if (token === '{' || token === '[') depth++;
    else if (token === '}' || token === ']') depth--;
    else if (token !== ',') return token === ':' ? ': ' : token;
    return token === '}' || token === ']' ? line() + token : token + line();
  };
  return (json.match(TOKEN) ?? []).map(laidOut).join('');
}

/** Reads each number as the text that was written. */
export function parseKeepingDigits(json: string): unknown {
  return JSON.parse(
    json.trim().replace(TOKEN, (token) => (/^-?\d[\d.eE+-]*$/.test(token) ? `"${token}"` : token)),
  );
}
