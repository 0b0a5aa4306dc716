import { sleep } from '../../../core/sdk/index.js';
import type { MysqlConnection } from '../../sql/mysql/connection.js';
import { isBefore, type Place } from '../binlog/event.js';
import type { Server } from '../server.js';

const POLL_MS = 5;
const BUSY_SERVER_MS = 1000;

/**
 * Starts a read-only transaction that sees every transaction logged before a place. A server writes a transaction to
 * the binlog, and sends it to us, before other sessions can see it; under semi-synchronous replication, long before.
 */
export async function beginAfter(
  server: Server,
  connection: MysqlConnection,
  place: Place | undefined,
  signal: AbortSignal,
): Promise<void> {
  if (place) await commitsFinish(server, connection, signal);
  for (;;) {
    await connection.query('start transaction with consistent snapshot, read only', 'starting a snapshot');
    if (!place || !server.isMariadb || !isBefore(await snapshotPlace(connection), place)) return;
    await sleep(POLL_MS, signal);
  }
}

/** Waits until what MySQL has logged so far is committed. */
export async function commitsFinish(
  server: Server,
  connection: MysqlConnection,
  signal: AbortSignal,
): Promise<void> {
  if (server.isMariadb) return;
  await (server.usesGtids ? ownersFinish(server, connection, signal) : anonymousFinish(connection, signal));
}

/** MariaDB says exactly which place the open transaction's snapshot is of. */
export async function snapshotPlace(connection: MysqlConnection): Promise<Place> {
  const rows = await connection.query(
    "show session status like 'binlog_snapshot_%'",
    "finding the snapshot's place",
  );
  const value = (suffix: string): string => rows.find(([name]) => name?.endsWith(suffix))?.[1] ?? '';
  return { file: value('file'), pos: Number(value('position')) };
}

/** A transaction owns its GTID from when it is logged until it has committed. */
async function ownersFinish(server: Server, connection: MysqlConnection, signal: AbortSignal): Promise<void> {
  const owned = async (): Promise<string[]> =>
    (await server.value('@@global.gtid_owned', connection)).split(',').flatMap((part) => {
      const [uuid, ...owners] = part.trim().split(':');
      return owners.filter((owner) => owner.includes('#')).map((owner) => `${uuid}:${owner}`);
    });
  let waiting = await owned();
  while (waiting.length > 0) {
    await sleep(POLL_MS, signal);
    const still = new Set(await owned());
    waiting = waiting.filter((owner) => still.has(owner));
  }
}

/**
 * Without GTIDs there is only a count of such transactions, which a busy server may never bring to zero. Commits are
 * in the binlog's order, though, so a count that is still falling after a while has left the earlier ones behind.
 */
async function anonymousFinish(connection: MysqlConnection, signal: AbortSignal): Promise<void> {
  const sql = "show global status like 'Ongoing_anonymous_transaction_count'";
  const deadline = performance.now() + BUSY_SERVER_MS;
  for (let previous = 0; ; await sleep(POLL_MS, signal)) {
    const count = Number((await connection.first(sql, 'waiting for commits'))[1] ?? 0);
    if (count === 0 || (count < previous && performance.now() > deadline)) return;
    previous = count;
  }
}
