import { quoteName, quoteText } from '../../sql/postgres/quote.js';
import type { ColumnDefinition } from './definition.js';

/**
 * ORDER BY and an index use the type's own operators, but a bare `>` is looked up on the search path: it would
 * compare the citext of another schema as text. So each is named in full.
 */
export function comparison(column: ColumnDefinition, operator: string, value: string): string {
  return `${operand(column)} operator(${quoteName(column.operatorSchema)}.${operator}) ${value}`;
}

export function keyLiteral({ baseType }: ColumnDefinition, text: string | null | undefined): string {
  return `${typeof text === 'string' ? quoteText(text) : 'null'}::${baseType}`;
}

/** The condition for the rows that sort after `texts`, in a form that the key's index serves. */
export function sortsAfter(key: readonly ColumnDefinition[], texts: readonly string[]): string {
  const [first, ...rest] = key;
  if (!first) return 'false';
  if (key.every(({ operatorSchema }) => operatorSchema === 'pg_catalog'))
    return `(${key.map(operand).join(', ')}) > (${key.map((column, at) => keyLiteral(column, texts[at])).join(', ')})`;
  // A comparison of rows takes one operator for all its columns.
  const is = (operator: string): string => comparison(first, operator, keyLiteral(first, texts[0]));
  return `(${is('>=')} and (${is('>')} or ${sortsAfter(rest, texts.slice(1))}))`;
}

function operand({ name, baseType }: ColumnDefinition): string {
  return `${quoteName(name)}::${baseType}`;
}
