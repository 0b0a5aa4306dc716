import { chance } from './harness.ts';

const TYPES = [
  ...[
    'int',
    'integer(5) unsigned',
    'tinyint(1)',
    'bool',
    'int2',
    'middleint zerofill',
    'bigint signed',
    'serial',
  ],
  ...[
    'dec',
    'numeric(12)',
    'fixed(9,3) unsigned',
    'float',
    'float(30)',
    'float(7,2)',
    'real',
    'double precision',
  ],
  ...[
    'bit',
    'bit(13)',
    'year',
    'date',
    'time(3)',
    'datetime',
    'datetime(0)',
    'timestamp(6)',
    'timestamp',
    'json',
    'point',
  ],
  ...['binary', 'varbinary(300)', 'blob(70000)', 'tinyblob', 'long varbinary', 'geometrycollection'],
  ...['nchar(4)', 'national varchar(9)', 'char(3) ascii', 'char(5) byte', 'char(2) binary'],
];
const TEXT_TYPES = [
  'char',
  'character varying(40)',
  'varchar(100)',
  'tinytext',
  'text',
  'text(100)',
  'long',
  "enum('a', 'b,c ', 'it''s')",
  "set('x','y')",
];
const CHARSETS = [
  'charset latin1',
  'character set utf8mb4',
  'collate utf8mb3_bin',
  'charset utf16 collate utf16_bin',
  'charset binary',
];
const ATTRIBUTES = [
  'not null',
  'null',
  'unique',
  'unique key',
  'primary key',
  'default null',
  "comment 'a, (b) -- c'",
  'invisible',
  'not null unique',
  '/*!40101 not null */',
  '/*!99999 not null */',
];
const NAMES = ['a', 'b', 'c', 'd', 'E', '`f g`', '`key`', '1st', '`h``i`', 'é', 'comment'];
const NOISE = [' ', ' ', ' ', ' /* drop a, */ ', ' -- first\n', ' # after b\n'];

/** Statements that a server may or may not accept, about the tables t0 to t2. */
export function randomDdl(seed: number, isMariadb: boolean): () => string {
  const { below, pick } = chance(seed);
  const maybe = (text, odds = 2) => (below(odds) === 0 ? text : '');
  const some = (most, make) => Array.from({ length: 1 + below(most) }, make).join(', ');
  const [table, name, index] = [
    () => `t${below(3)}`,
    () => pick(NAMES),
    () => pick(['k1', 'k2', 'a', 'b', 'a_2']),
  ];
  const type = () => (below(3) === 0 ? `${pick(TEXT_TYPES)} ${maybe(pick(CHARSETS))}` : pick(TYPES));
  const column = (called = name()) => `${called}${pick(NOISE)}${type()} ${maybe(pick(ATTRIBUTES))}`;
  const place = () => maybe(below(3) === 0 ? 'first' : `after ${name()}`);
  const guard = (text) => (isMariadb ? maybe(text, 3) : '');
  const key = () =>
    `${pick(['primary key', 'unique', `unique key ${index()}`, `constraint ${index()} unique`, `index ${index()} using btree`, 'key'])} (${some(2, name)})`;
  const clause = () =>
    pick([
      () => `add ${maybe('column')} ${guard('if not exists')} ${column()} ${place()}`,
      () => `add ${column()} ${place()}`,
      () => `add (${some(2, () => column())})`,
      () => `drop ${maybe('column')} ${guard('if exists')} ${name()}`,
      () => `modify ${maybe('column')} ${guard('if exists')} ${column()} ${place()}`,
      () => `change ${name()} ${column()} ${place()}`,
      () => `rename column ${name()} to ${name()}`,
      () => 'rename column a to b, rename column b to a',
      () => `alter ${name()} ${pick(['set default 1', 'drop default'])}`,
      () => `add ${key()}`,
      () => pick(['drop primary key', `drop index ${index()}`, `rename index ${index()} to ${index()}`]),
      () => `${maybe('default')} ${pick(CHARSETS.slice(0, 3))}`,
      () => `convert to character set ${pick(['latin1', 'utf8mb4', 'utf8'])}`,
      () =>
        pick([
          'engine = InnoDB',
          "comment = 'charset latin1'",
          'algorithm = copy',
          'force',
          `rename to ${table()}`,
        ]),
    ])();
  const columns = () =>
    NAMES.filter(() => below(3) > 0)
      .map(column)
      .join(', ');
  const statements = [
    () =>
      `create table ${maybe('if not exists')} ${table()} (${columns()}${maybe(`, ${key()}`)}) ${maybe(pick(CHARSETS))}`,
    () =>
      `create table ${table()} ${pick([`like ${table()}`, `(like ${table()})`, `as select * from ${table()}`])}`,
    () =>
      pick([
        `drop table ${table()}`,
        `rename table ${table()} to ${table()}`,
        'rename table t0 to x, t1 to t0, x to t1',
      ]),
    () =>
      pick([
        `create unique index ${index()} on ${table()} (${name()})`,
        `drop index ${index()} on ${table()}`,
      ]),
    () => `alter database ${pick(CHARSETS.slice(0, 3))}`,
    ...Array(16).fill(() => `alter${pick(NOISE)}table ${table()} ${some(3, clause)}`),
  ];
  return () => {
    const sql = pick(statements)();
    const mode = pick(['', '', 'ANSI_QUOTES', 'REAL_AS_FLOAT', 'NO_BACKSLASH_ESCAPES']);
    const quoted = mode === 'ANSI_QUOTES' ? sql.replaceAll('`f g`', '"f g"') : sql;
    return `set sql_mode = '${mode}', explicit_defaults_for_timestamp = ${below(4) > 0}; ${quoted}`;
  };
}
