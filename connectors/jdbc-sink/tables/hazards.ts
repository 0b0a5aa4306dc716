import { FatalError } from '../../../core/sdk/index.js';
import type { Statement } from '../database.js';
import { hasTopicId, TOPIC_ID_COLUMN } from './fields.js';
import type { Surroundings } from './surroundings.js';

/** Refuses, or warns of, a table on which a statement would succeed and not do what it says. */
export function checkHazards({ verb, table, columns, keyCount }: Statement, around: Surroundings): void {
  const { options, context } = around;
  const warn = (message: string): void => context.log.warnOnce(message, message);
  const it = `Table "${table.label}"`;
  if (table.lacksTransactions) {
    const message = `${it} has an engine without transactions, so rows go in one at a time and a retry can repeat them. Change it to InnoDB.`;
    if (options.offsetsTable !== undefined) throw new FatalError(`${message} (exactly.once)`);
    warn(message);
  }
  if (options.keyMode === 'kafka' && verb !== 'truncate' && !hasTopicId(table)) {
    warn(
      `${it} has no column ${TOPIC_ID_COLUMN} in its primary key, so "${columns[0]?.name}" holds topic@id. Without the id, a topic that is made again would overwrite rows.`,
    );
  }
  if (verb !== 'upsert' || !table.uniqueKeys) return;
  const keys = columns.slice(0, keyCount).map(({ name }) => name);
  const covers = (index: readonly string[]): boolean => keys.every((name) => index.includes(name));
  if (!table.uniqueKeys.some((index) => index.length === keys.length && covers(index))) {
    throw new FatalError(
      `${it} has no primary key or unique index on exactly (${keys.join(', ')}), which an upsert needs. Add one, or correct ${options.keys.keyFields}.`,
    );
  }
}
