/** A column's name, its definition, and SQL for three values: a plain one, and two at its edges. */
type Sample = [name: string, definition: string, ...values: string[]];

export const SHARED_TYPES: Sample[] = [
  ['tiny', 'tinyint', '1', '-128', '127'],
  ['tiny_u', 'tinyint unsigned', '1', '0', '255'],
  ['tiny_1', 'tinyint(1)', '1', '0', '2'],
  ['small', 'smallint', '1', '-32768', '32767'],
  ['small_u', 'smallint unsigned', '1', '0', '65535'],
  ['medium', 'mediumint', '1', '-8388608', '8388607'],
  ['medium_u', 'mediumint unsigned', '1', '0', '16777215'],
  ['whole', 'int', '1', '-2147483648', '2147483647'],
  ['whole_u', 'int unsigned', '1', '0', '4294967295'],
  ['whole_z', 'int(6) unsigned zerofill', '42', '0', '4294967295'],
  ['big', 'bigint', '9007199254740993', '-9223372036854775808', '9223372036854775807'],
  ['big_u', 'bigint unsigned', '1', '0', '9223372036854775807'],
  ['dec_plain', 'decimal', '12', '-9999999999', '0'],
  ['dec_money', 'decimal(10,2)', '12.5', '-0.01', '99999999.99'],
  ['dec_wide', 'decimal(65,30)', '1.5', `-${'9'.repeat(35)}.${'9'.repeat(30)}`, `0.${'0'.repeat(29)}1`],
  ['dec_part', 'decimal(5,5) unsigned', '0.5', '0', '0.00001'],
  ['single', 'float', '1.5', '-0.1', '1e30'],
  ['single_scaled', 'float(7,3)', '1.5', '-0.125', '1000.25'],
  ['twice', 'double', '0.1', '-1.7976931348623157e308', '5e-324'],
  ['twice_scaled', 'double(12,4)', '0.1', '-12345678.1234', '0'],
  ['bit_1', 'bit(1)', '1', '0', '1'],
  ['bit_10', 'bit(10)', "b'1000000001'", '0', '1023'],
  ['bit_64', 'bit(64)', '258', '0', '18446744073709551615'],
  ['yr', 'year', '2024', '1901', '2155'],
  ['dt', 'date', "'2024-02-29'", "'1000-01-01'", "'9999-12-31'"],
  ['tm', 'time', "'12:34:56'", "'00:00:00'", "'23:59:59'"],
  ['tm_3', 'time(3)', "'12:34:56.789'", "'00:00:00.001'", "'23:59:59.999'"],
  ['tm_6', 'time(6)', "'12:34:56.789012'", "'00:00:00.000001'", "'23:59:59.999999'"],
  ['dtm', 'datetime', "'2024-02-29 12:34:56'", "'1900-01-01 00:00:00'", "'2200-12-31 23:59:59'"],
  ['dtm_2', 'datetime(2)', "'2024-02-29 12:34:56.78'", "'1969-12-31 23:59:59.99'", "'2024-01-01'"],
  ['dtm_6', 'datetime(6)', "'2024-02-29 12:34:56.789012'", "'1969-12-31 23:59:59.999'", "'2024-01-01'"],
  ['ts', 'timestamp null', "'2024-02-29 12:34:56'", "'1970-01-02 00:00:01'", "'2038-01-18 03:14:07'"],
  ['ts_4', 'timestamp(4) null', "'2024-02-29 12:34:56.789'", "'2024-01-01'", "'2024-07-01 00:00:00.0001'"],
  ['ch', 'char(10)', "'abc'", "''", "'é😀 '"],
  ['ch_long', 'char(255)', "'abc'", "''", "repeat('😀', 255)"],
  ['vc', 'varchar(20)', "'abc'", "''", "'é😀 '"],
  ['vc_long', 'varchar(300)', "'a\\\\b\\'\"\\n'", "''", "repeat('é', 300)"],
  ['vc_latin', 'varchar(20) character set latin1', "'café'", "''", "'€œÿ'"],
  ['vc_cyrillic', 'varchar(20) collate cp1251_bin', "'привет'", "''", "'ё'"],
  ['vc_16', 'varchar(20) character set utf16', "'abc'", "''", "'é😀'"],
  ['vc_sjis', 'varchar(20) character set sjis', "'日本語'", "''", "'ｱ'"],
  ['tx_tiny', 'tinytext', "'abc'", "''", "'é😀'"],
  ['tx', 'text', "'abc'", "''", "repeat('é', 1000)"],
  ['tx_medium', 'mediumtext', "'abc'", "''", "'é😀'"],
  ['tx_long', 'longtext', "'abc'", "''", "'é😀'"],
  ['bin', 'binary(4)', "x'01020304'", "x'01'", "x'ff002000'"],
  ['vbin', 'varbinary(10)', "x'0102'", "''", "x'fbff00'"],
  ['bl_tiny', 'tinyblob', "x'0102'", "''", "x'ff00'"],
  ['bl', 'blob', "x'0102'", "''", "x'ff00'"],
  ['bl_medium', 'mediumblob', "x'0102'", "''", "x'ff00'"],
  ['bl_long', 'longblob', "x'0102'", "''", "x'ff00'"],
  ['en', "enum('small','it''s','é')", "'small'", "'it''s'", "'é'"],
  ['st', "set('a','b','c','d','e','f','g','h','i')", "'a,c'", "''", "'b,i'"],
  ['js', 'json', `'{"a": [1, 2.5, "x"], "bb": null}'`, "'9007199254740993'", `'[true, false, "é\\\\n", {}]'`],
  ['pt', 'point', 'point(1.5, -2)', 'point(0, 0)', "st_geomfromtext('point(1 2)', 3857)"],
  ['geo', 'geometry', 'point(1, 2)', "st_geomfromtext('linestring(0 0, 1 1)')", 'point(3, 4)'],
  ['poly', 'polygon', ...Array(3).fill("st_geomfromtext('polygon((0 0, 1 0, 1 1, 0 0))')")],
];

export const DEFAULTS = `
  id int primary key,
  whole int not null default 7, negative smallint default -3, big bigint unsigned default '12',
  money decimal(6,2) not null default 1.5, single float default 0.5, twice double default -2.5,
  word varchar(10) not null default 'abc', blank char(3) default '', en enum('a','b') not null default 'b',
  st set('a','b') default 'a,b', flag bit(1) default b'1', yr year default 2020,
  dt date default '2020-01-02', tm time default '01:02:03', dtm datetime default '2020-01-02 03:04:05',
  made datetime(6) not null default current_timestamp(6),
  changed timestamp not null default current_timestamp on update current_timestamp,
  computed int default (1 + 2), nothing int default null`;

export function createTable(name: string, samples: Sample[]): string {
  const columns = samples.map(([column, definition]) => `${column} ${definition}`);
  return `create table ${name} (id int primary key, ${columns.join(', ')})`;
}

/** Three rows of values and one of nulls, with ids from `firstId`. */
export function insertRows(name: string, samples: Sample[], firstId: number): string {
  const rows = [0, 1, 2, 3].map(
    (row) => `(${firstId + row}, ${samples.map((sample) => sample[row + 2] ?? 'null').join(', ')})`,
  );
  return `insert into ${name} values ${rows.join(', ')}`;
}
