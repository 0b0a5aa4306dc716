import { expect, it } from 'vitest';
import { singleStatement } from '../../../connectors/sql/postgres/statement.ts';

it.each([
  `select ';', "a;)"`,
  `select E'\\';'`,
  'select $a$;$$;$a$, a$b$',
  'select /* ; /* ; */ ; */ 1 -- ;\n+ 1',
])('keeps %j whole and drops what closes it', (sql) =>
  expect(singleStatement(`${sql} ; -- done\n;`)).toBe(sql),
);

it.each([
  ['select 1; drop table t', /more than one/],
  ["select 'a", /never closed/],
  ['select 1 /* a', /never closed/],
  ['select 1) x, (select 2', /parentheses/],
  ['; -- nothing', /no SQL/],
])('refuses %j', (sql, message) => expect(() => singleStatement(sql)).toThrow(message));
