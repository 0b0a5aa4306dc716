import { fullName, type TableId } from '../cdc/table.js';
import { quoteTable, quoteText } from '../sql/mysql/quote.js';
import type { BinlogEvent } from './binlog/event.js';
import { type Query, readQuery, statementOf } from './binlog/query-event.js';
import type { Capture } from './capture.js';
import type { TableDefinition } from './ddl/definition.js';
import { Unreadable } from './ddl/phrase.js';
import type { Statement } from './ddl/statement.js';
import { isKnown, UNKNOWN } from './definitions.js';
import type { Gaps } from './gaps.js';
import type { Lookahead } from './lookahead.js';
import type { TableChange } from './schema-changes.js';
import type { Provenance } from './sources.js';
import { databaseDefinition, warnOfCascades } from './today.js';

type Of<K> = Extract<Statement, { kind: K }>;

/** The names that gh-ost and pt-online-schema-change give the copy that will replace a table. */
const UNDERSTUDY = /^_+(.+)_(?:gho|new)$/;
const AS_STATEMENT =
  'was changed by a statement whose rows are not in the binlog. Have every session write with binlog_format=ROW.';

/** Follows the statements in the binlog: keeps the definitions in step, and announces each change to one. */
export class Statements {
  readonly #capture: Capture;
  readonly #lookahead: Lookahead;
  readonly #gaps: Gaps;

  constructor(capture: Capture, lookahead: Lookahead, gaps: Gaps) {
    this.#capture = capture;
    this.#lookahead = lookahead;
    this.#gaps = gaps;
  }

  async follow(event: BinlogEvent, from: Provenance): Promise<void> {
    const { server, filter, definitions, schemaChanges } = this.#capture;
    const query = await readQuery(event, server);
    if (!query.tookEffect) return;
    const statement = statementOf(query, event);
    const changes = (await this.#apply(statement, query, event, from)).filter(([id]) => filter.captures(id));
    const unknown = changes.flatMap(([id]) => (definitions.get(id)?.charset === UNKNOWN.charset ? id : []));
    if (changes.length > 0) this.#capture.progress.isRedefined = true;
    if (unknown.length > 0) await this.#lookahead.resolve(unknown, event);
    for (const [id, type] of changes) {
      const definition = definitions.get(id);
      const ddl = statement.kind === 'drop' ? `DROP TABLE ${quoteTable(id.namespace, id.name)}` : query.sql;
      warnOfCascades(id, ddl, this.#capture.context.log);
      schemaChanges.announce(id, ddl, from, {
        type,
        definition: isKnown(definition) ? definition : undefined,
      });
    }
  }

  async #apply(
    statement: Statement,
    query: Query,
    event: BinlogEvent,
    from: Provenance,
  ): Promise<[TableId, TableChange['type']][]> {
    switch (statement.kind) {
      case 'create':
        if (statement.selects) this.#write([statement.table], query, event);
        return (await this.#create(statement, query)) ? [[statement.table, 'CREATE']] : [];
      case 'alter':
        await this.#alter(statement, query);
        return [[statement.renameTo ?? statement.table, 'ALTER']];
      case 'rename':
        for (const [old, id] of statement.pairs) this.#rename(old, id, query);
        return statement.pairs.map(([, id]) => [id, 'ALTER']);
      case 'drop':
        for (const id of statement.tables) this.#forget(id);
        return statement.tables.map((id) => [id, 'DROP']);
      case 'truncate':
        await this.#truncate(statement.table, event, from);
        return [];
      case 'database':
        this.#database(statement, query, from);
        return [];
      case 'write':
        this.#write(statement.tables, query, event);
        return [];
      case 'other':
        return [];
    }
  }

  /** False where it did nothing. */
  async #create({ table, like, ifAbsent, selects, define }: Of<'create'>, query: Query): Promise<boolean> {
    const { definitions, filter } = this.#capture;
    // Only of a captured table do we know that it did not exist.
    if (ifAbsent && (definitions.get(table) ?? !filter.captures(table))) return false;
    const definition = like
      ? definitions.get(like)
      : selects
        ? undefined
        : await this.#read(table, query, undefined, define);
    const replaces = { ...table, name: UNDERSTUDY.exec(table.name)?.[1] ?? '' };
    const isLikely = (like && definitions.isStored(like)) ?? false;
    this.#hold(table, definition, isLikely || (replaces.name !== '' && definitions.isStored(replaces)));
    return true;
  }

  async #alter({ table, renameTo, emptied, apply }: Of<'alter'>, query: Query): Promise<void> {
    const { definitions, filter, context } = this.#capture;
    const old = definitions.get(table);
    this.#hold(
      table,
      isKnown(old) ? await this.#read(table, query, old, (charset) => apply(old, charset)) : undefined,
    );
    if (renameTo) this.#rename(table, renameTo, query);
    for (const name of emptied.filter((id) => filter.captures(id)).map(fullName)) {
      context.log.warn(
        `Rows entered or left ${name} with a partition or tablespace, for which the binlog has no row events. To copy its rows again, run: headrace connectors snapshot ${context.connectorName} ${name}`,
      );
    }
  }

  /** Undefined where the statement cannot be read. */
  async #read(
    id: TableId,
    query: Query,
    old: TableDefinition | undefined,
    define: (databaseCharset: string | undefined) => TableDefinition,
  ): Promise<TableDefinition | undefined> {
    const { definitions, context } = this.#capture;
    if (query.isOpaque) return undefined;
    try {
      return await this.#inUtc(define(definitions.get({ ...id, name: '' })?.charset), old, query.timeZone);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      context.log.debug(`A statement about ${fullName(id)} was not understood: ${error.message}.`);
      return undefined;
    }
  }

  /** A statement gives a TIMESTAMP's default in its session's time zone. */
  async #inUtc(
    definition: TableDefinition,
    old: TableDefinition | undefined,
    zone: string | undefined,
  ): Promise<TableDefinition> {
    const columns = [...definition.columns];
    for (const [at, column] of columns.entries()) {
      const given = column.default;
      if (
        !zone ||
        column.type !== 'timestamp' ||
        given?.form !== 'text' ||
        old?.columns.some((each) => each.default === given)
      )
        continue;
      const text = await this.#capture.server.value(
        `convert_tz(${quoteText(given.text)}, ${quoteText(zone)}, '+00:00')`,
      );
      if (text) columns[at] = { ...column, default: { form: 'text', text } };
    }
    return { ...definition, columns };
  }

  #hold(id: TableId, definition: TableDefinition | undefined, isLikely = false): void {
    const { definitions, filter } = this.#capture;
    if (isKnown(definition)) definitions.set(id, definition, isLikely);
    else if (filter.captures(id)) definitions.set(id, UNKNOWN);
    else definitions.delete(id);
  }

  #rename(old: TableId, id: TableId, { isOpaque }: Query): void {
    const { definitions, queue, filter, context } = this.#capture;
    const definition = definitions.get(old);
    this.#forget(old);
    this.#hold(id, isOpaque ? undefined : definition);
    const owed = queue.get(old);
    if (!filter.captures(id)) return;
    const name = fullName(id);
    if (owed) queue.put({ ...owed, id, after: undefined });
    else if (UNDERSTUDY.exec(old.name)?.[1] !== id.name && !UNDERSTUDY.test(id.name)) {
      context.log.warn(
        `${fullName(old)} was renamed to ${name}, whose topic has no events for the rows that it brought. To copy them, run: headrace connectors snapshot ${context.connectorName} ${name}`,
      );
    }
  }

  #forget(id: TableId): void {
    this.#capture.definitions.delete(id);
    this.#capture.layouts.forget(id);
  }

  async #truncate(id: TableId, event: BinlogEvent, from: Provenance): Promise<void> {
    const { definitions, filter, layouts, events, sources } = this.#capture;
    if (!filter.captures(id)) return;
    const definition = definitions.get(id);
    if (isKnown(definition)) events.truncate((await layouts.of(id, definition)).shape, sources.of(id, from));
    else if (definition)
      this.#gaps.meet(
        id,
        event,
        'inconsistent.schema.handling.mode',
        'was truncated, and its definition there is not known.',
      );
  }

  #database({ action, name, charset }: Of<'database'>, query: Query, from: Provenance): void {
    const { definitions, filter, layouts, schemaChanges } = this.#capture;
    const id = { namespace: name, name: '' };
    if (action === 'drop' || action === 'replace')
      for (const table of definitions.clear(name)) layouts.forget(table);
    const isSet =
      action === 'alter'
        ? charset !== undefined
        : action === 'create if absent'
          ? !definitions.get(id) && filter.capturesNamespace(name)
          : action !== 'drop';
    const resolved = charset === 'default' ? query.serverCharset : (charset ?? query.serverCharset);
    if (isSet) definitions.set(id, resolved ? databaseDefinition(resolved) : UNKNOWN);
    if (filter.capturesNamespace(name)) schemaChanges.announce(id, query.sql, from);
  }

  #write(tables: readonly TableId[] | undefined, { database }: Query, event: BinlogEvent): void {
    const { filter, context } = this.#capture;
    const policy = 'event.deserialization.failure.handling.mode';
    if (!tables)
      return this.#gaps.meet(
        { namespace: database, name: '' },
        event,
        policy,
        `or another database ${AS_STATEMENT}`,
      );
    for (const id of tables) {
      if (filter.captures(id)) this.#gaps.meet(id, event, policy, AS_STATEMENT);
      else if (!filter.namespaces.isBuiltIn(id.namespace)) {
        context.log.warnOnce(
          'statement format',
          `${fullName(id)}, which is not captured, ${AS_STATEMENT} If a view or trigger passes such changes to a captured table, they make no events.`,
        );
      }
    }
  }
}
