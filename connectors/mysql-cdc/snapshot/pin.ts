import { fullName, type TableId } from '../../cdc/table.js';
import type { MysqlConnection } from '../../sql/mysql/connection.js';
import { errorNumber, isMissingTable } from '../../sql/mysql/errors.js';
import { quoteTable } from '../../sql/mysql/quote.js';
import type { Server } from '../server.js';
import { type Present, presentTable } from '../today.js';

const REBUILT_SINCE_SNAPSHOT = 1412;

/**
 * Reads from a table, so that its definition cannot change while the transaction lasts, and returns that definition.
 * Undefined where the table is gone, or was rebuilt after the transaction began.
 */
export async function pinTable(
  server: Server,
  connection: MysqlConnection,
  id: TableId,
): Promise<(Present & { readonly isEmpty: boolean }) | undefined> {
  try {
    const rows = await connection.query(
      `select 1 from ${quoteTable(id.namespace, id.name)} limit 1`,
      `reading ${fullName(id)}`,
    );
    const present = await presentTable(server, id, connection);
    return present && { ...present, isEmpty: rows.length === 0 };
  } catch (error) {
    if (isMissingTable(error) || errorNumber(error) === REBUILT_SINCE_SNAPSHOT) return undefined;
    throw error;
  }
}
