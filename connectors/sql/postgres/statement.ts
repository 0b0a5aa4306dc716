const TOKEN = new RegExp(
  [
    String.raw`\s+|--[^\n]*|/\*`,
    String.raw`[eE]'(?:[^'\\]|\\[^]|'')*'|'[^']*'|"[^"]*"`,
    String.raw`(\$(?:[\p{L}_][\p{L}\d_]*)?\$)[^]*?\1`,
    String.raw`[\p{L}_][\p{L}\d_$]*|[^]`,
  ].join('|'),
  'uy',
);

/** A user's SQL without its closing semicolons and comments, so that it can stand inside parentheses. */
export function singleStatement(sql: string): string {
  let end = 0;
  let depth = 0;
  let closed = false;
  for (let at = 0; at < sql.length;) {
    TOKEN.lastIndex = at;
    const [token = ' '] = TOKEN.exec(sql) ?? [];
    at = token === '/*' ? endOfComment(sql, at) : at + token.length;
    if (/^(\s|--|\/\*)/.test(token)) continue;
    if (token === ';') closed = true;
    else if (closed) throw new Error('holds more than one statement. Give one.');
    else if (token === "'" || token === '"') throw new Error(`has a ${token} that is never closed.`);
    else end = at;
    if (token === '(') depth++;
    if (token === ')' && --depth < 0) break;
  }
  if (depth !== 0) throw new Error('has parentheses that do not pair up.');
  if (end === 0) throw new Error('holds no SQL.');
  return sql.slice(0, end);
}

/** Block comments nest. */
function endOfComment(sql: string, start: number): number {
  let depth = 0;
  for (const mark of sql.slice(start).matchAll(/\/\*|\*\//g)) {
    depth += mark[0] === '/*' ? 1 : -1;
    if (depth === 0) return start + mark.index + 2;
  }
  throw new Error('has a comment that is never closed.');
}
