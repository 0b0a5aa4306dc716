import { readCharset, readDataType } from './data-type.js';
import { type ColumnDefault, type ColumnDefinition, type IndexDefinition, PRIMARY } from './definition.js';
import { type Phrase, Unreadable } from './phrase.js';

/** A column's definition, with what else it says about its table. An index with no name is named later. */
export interface ColumnClause {
  readonly column: ColumnDefinition;
  readonly indexes: readonly IndexDefinition[];
  /** The column that it follows. Null is first, and undefined leaves the place as it is. */
  readonly after?: string | null;
  readonly isVersioned: boolean;
}

const NOW = ['current_timestamp', 'now', 'localtimestamp', 'localtime'];
/** Attributes that change nothing in a row, by how many tokens follow them. */
const PLAIN = [
  'signed',
  'binary',
  'visible',
  'invisible',
  'virtual',
  'stored',
  'persistent',
  'generated always',
  'not secondary',
  'not enforced',
  'enforced',
  'without system versioning',
];
const WITH_ONE_MORE = [
  'column_format',
  'storage',
  'srid',
  'ref_system_id',
  'engine_attribute',
  'secondary_engine_attribute',
  'check',
  'match',
];
const SHORT_CHARSETS = new Map(Object.entries({ ascii: 'latin1', unicode: 'ucs2', byte: 'binary' }));

export function readColumn(phrase: Phrase): ColumnClause {
  const name = phrase.name();
  const isSerial = phrase.sees('serial');
  const column: { -readonly [K in keyof ColumnDefinition]: ColumnDefinition[K] } = {
    name,
    ...readDataType(phrase),
    nullable: true,
  };
  const keys = new Set<string>();
  let after: string | null | undefined;
  let isVersioned = false;
  // Whether the statement itself says if the column may be null.
  let isExplicit = phrase.dialect.explicitTimestamps;
  const autoIncrement = (): void => void Object.assign(column, { autoIncrement: true, nullable: false });
  if (isSerial) {
    autoIncrement();
    column.unsigned = true;
    keys.add('');
  }

  while (!phrase.isDone) {
    const charset = readCharset(phrase);
    if (charset !== undefined) column.charset = charset ?? column.charset;
    else if (phrase.sees(...SHORT_CHARSETS.keys()))
      column.charset = SHORT_CHARSETS.get(phrase.name().toLowerCase());
    else if (phrase.take('unsigned')) column.unsigned = true;
    else if (phrase.take('zerofill')) column.unsigned = column.zerofill = true;
    else if (phrase.take('not null')) column.nullable = false;
    else if (phrase.take('null')) column.nullable = isExplicit = true;
    else if (phrase.take('default')) column.default = readDefault(phrase);
    else if (phrase.take('auto_increment')) autoIncrement();
    else if (phrase.take('serial default value')) {
      autoIncrement();
      keys.add('');
    } else if (phrase.take('unique key', 'unique')) keys.add('');
    else if (phrase.take('primary key', 'key')) keys.add(PRIMARY);
    else if (phrase.take('comment')) column.comment = phrase.name() || undefined;
    else if (phrase.take('first')) after = null;
    else if (phrase.take('after')) after = phrase.name();
    else if (phrase.take('with system versioning', 'as row start', 'as row end')) isVersioned = true;
    else if (phrase.take('as')) {
      phrase.next();
      isExplicit = true;
    } else skipAttribute(phrase);
  }
  if (column.type === 'timestamp' && !isExplicit) column.nullable = false;
  // MariaDB makes one index of a column that is both.
  if (phrase.dialect.isMariadb && keys.has(PRIMARY)) keys.delete('');
  return {
    column,
    after,
    isVersioned,
    indexes: [...keys].map((key) => ({ name: key, columns: [name], unique: true })),
  };
}

function skipAttribute(phrase: Phrase): void {
  if (phrase.take(...PLAIN)) return;
  if (phrase.take(...WITH_ONE_MORE)) {
    phrase.take('=');
    phrase.next();
  } else if (phrase.take('compressed')) {
    if (phrase.take('=')) phrase.next();
  } else if (phrase.take('constraint')) {
    if (!phrase.sees('check')) phrase.name();
  } else if (phrase.take('references')) {
    do phrase.name();
    while (phrase.take('.'));
    phrase.group();
  } else if (phrase.take('on update', 'on delete')) {
    if (!phrase.take('set null', 'set default', 'no action')) phrase.next();
    phrase.group();
  } else throw new Unreadable(`the column attribute ${phrase.next().text} is not known`);
}

export function readDefault(phrase: Phrase): ColumnDefault | undefined {
  if (phrase.take(...NOW)) {
    phrase.group();
    return { form: 'now', text: '' };
  }
  const truth = phrase.take('true', 'false');
  if (truth) return { form: 'number', text: truth === 'true' ? '1' : '0' };
  const inner = phrase.group();
  if (inner) {
    // MariaDB makes a constant of a literal in parentheses. To MySQL it is an expression.
    const value = phrase.dialect.isMariadb ? readDefault(inner) : undefined;
    return inner.isDone ? value : undefined;
  }
  const sign = phrase.take('-', '+') === '-' ? '-' : '';
  let token = phrase.next();
  if (token.kind === 'word') {
    const isIntroducer = /^(_\w+|date|time|timestamp)$/i.test(token.text) && phrase.peek()?.kind !== 'group';
    if (!isIntroducer) return void (/^null$/i.test(token.text) || phrase.group());
    token = phrase.next();
  }
  const { kind: form } = token;
  if (form !== 'text' && form !== 'number' && form !== 'hex' && form !== 'bits') return undefined;
  let text = sign + token.text;
  while (form === 'text' && phrase.peek()?.kind === 'text') text += phrase.next().text;
  return { form, text };
}
