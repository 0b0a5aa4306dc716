import {
  custom,
  didYouMean,
  int64,
  splitList,
  wholeMatch,
  type Pattern,
  type Setting,
} from '../../core/sdk/index.js';

export interface TablePattern {
  readonly text: string;
  readonly regex: Pattern;
}

export interface ColumnMapping {
  readonly tables: TablePattern;
  readonly columns: readonly string[];
}

const TABLE_TYPES = ['TABLE', 'PARTITIONED TABLE', 'VIEW', 'MATERIALIZED VIEW', 'FOREIGN TABLE'];
/** JDBC's other types, which match no table here. */
const IDLE_TABLE_TYPES = ['SYSTEM TABLE', 'GLOBAL TEMPORARY', 'LOCAL TEMPORARY', 'ALIAS', 'SYNONYM'];

function listOf<T>(parseItem: (text: string) => T, help: string, absent: T[] = []): Setting<readonly T[]> {
  const options = { default: absent, help };
  return custom<readonly T[], typeof options>(
    { type: 'LIST', parse: (text) => splitList(text).map(parseItem) },
    options,
  );
}

function tablePattern(text: string): TablePattern {
  return { text, regex: wholeMatch(text) };
}

export function tablePatterns(help: string): Setting<readonly TablePattern[]> {
  return listOf(tablePattern, help);
}

/** `pattern:column` or `pattern:[first|second]`. */
export function columnMappings(help: string): Setting<readonly ColumnMapping[]> {
  return listOf((text) => {
    const [, tables, several, one] = /^(.+):\s*(?:\[([^\]]+)\]|([^:[\]]+))$/.exec(text) ?? [];
    if (!tables) throw new Error(`"${text}" is neither pattern:column nor pattern:[first|second].`);
    const columns = (several ?? one ?? '').split('|').map((column) => column.trim());
    return { tables: tablePattern(tables.trim()), columns };
  }, help);
}

export function tableTypes(help: string): Setting<readonly string[]> {
  const parse = (text: string): string => {
    const type = text.toUpperCase();
    if (TABLE_TYPES.includes(type) || IDLE_TABLE_TYPES.includes(type)) return type;
    throw new Error(`"${text}" is not one of ${TABLE_TYPES.join(', ')}.${didYouMean(text, TABLE_TYPES)}`);
  };
  return listOf(parse, help, ['TABLE']);
}

export function exactInteger(help: string): Setting<number | bigint | undefined> {
  const parse = (text: string): number | bigint => {
    if (!/^[+-]?\d{1,19}$/.test(text)) throw new Error(`"${text}" is not a 64-bit whole number.`);
    return int64(text);
  };
  return custom({ type: 'LONG', parse }, { optional: true, help });
}

/** The row count of a suffix that is just a limit. */
export function limitIn(suffix: string): number | undefined {
  const [, limit, fetch] =
    /^(?:limit\s+(\d+)|fetch\s+(?:first|next)\s+(\d+)\s+rows?\s+only)$/i.exec(suffix) ?? [];
  return Number(limit ?? fetch) || undefined;
}
