import { singleStatement } from './postgres/statement.js';
import type { Dialect } from './url.js';

/** Comments, in the first group; then quoted text and names, and what only Postgres takes for a quote or comment. */
const OWN_TOKENS = {
  mysql: /(#[^\n]*|--(?=\s|$)[^\n]*|\/\*[^]*?\*\/)|'(?:[^'\\]|\\[^])*'|"(?:[^"\\]|\\[^])*"|`[^`]*`|[$-]/g,
  sqlite: /(--[^\n]*|\/\*[^]*?\*\/)|'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|\$/g,
};

/** A user's SQL without its closing semicolons and comments, so that it can stand inside parentheses. */
export function oneStatement(sql: string, dialect: Dialect): string {
  if (dialect === 'postgres') return singleStatement(sql);
  const masked = sql.replace(OWN_TOKENS[dialect], (token, comment) =>
    (comment ? ' ' : '0').repeat(token.length),
  );
  return sql.slice(0, singleStatement(masked).length);
}
