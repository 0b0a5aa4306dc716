import { messageOf } from '../../core/sdk/index.js';
import { passes } from '../cdc/filters.js';
import { errorNumber } from '../sql/mysql/errors.js';
import { quoteText } from '../sql/mysql/quote.js';
import { CANNOT_SEND_BINLOG, Dump, type Origin } from './binlog/dump.js';
import { FIRST_POS, isBefore, type Place } from './binlog/event.js';
import { type GtidSet, MysqlGtids, parseGtids } from './binlog/gtids.js';
import type { Settings } from './config.js';
import type { Position } from './position.js';
import type { Start } from './progress.js';
import type { Server } from './server.js';

export function countsSource(settings: Settings, source: string): boolean {
  return passes(
    settings['gtid.source.includes'],
    settings['gtid.source.excludes'],
    source.split(':')[0] ?? '',
  );
}

/** MySQL cannot say what its GTIDs were at a place. Reading learns them at the start of the next file. */
export async function startAt(server: Server, { file, pos }: Place): Promise<Start> {
  const gtids = server.isMariadb
    ? await server.gtids(`binlog_gtid_pos(${quoteText(file)}, ${pos})`)
    : undefined;
  return { file, pos, gtids, event: 0, isByGtid: false };
}

export async function earliestStart(server: Server): Promise<Start> {
  const [{ file } = await server.end()] = await server.files();
  return startAt(server, { file, pos: FIRST_POS });
}

/** Where a stored position is on this server, or why it is not there. A file and place mean nothing on another server. */
export async function resume(server: Server, position: Position): Promise<Start | { readonly lost: string }> {
  const { file, pos, identity } = position;
  const gtids =
    position.gtids !== undefined && server.usesGtids
      ? parseGtids(position.gtids, server.isMariadb)
      : undefined;
  const files = await server.files();
  const [oldest = position] = files;
  const isElsewhere =
    identity === undefined
      ? position.gtids !== undefined && (gtids ?? position.version) !== undefined
      : identity !== server.identity;
  const isPurged = isBefore(position, { file: oldest.file, pos: 0 });
  if (gtids && (isElsewhere || isPurged)) {
    const lost = await gtidProblem(server, gtids);
    return lost ? { lost } : { file: oldest.file, pos: FIRST_POS, gtids, event: 0, isByGtid: true };
  }
  if (isElsewhere)
    return {
      lost: `${file}:${pos} is a place on another server (${identity ?? 'unnamed'}), and there are no GTIDs to find it by`,
    };
  if (isPurged) return { lost: `${file} has been purged, and the binlog now starts at ${oldest.file}` };
  const isWritten = files.some((end) => end.file === file && end.pos >= pos);
  if (!isWritten)
    return { lost: `the binlog does not reach ${file}:${pos}, so it has been reset or restored` };
  const answer = await probe(server, position);
  if (typeof answer === 'string') return { lost: answer };
  if (answer !== (position.fileCreated ?? answer))
    return { lost: `${file} is not the file that was being read, so the binlog has been reset or restored` };
  return gtids
    ? { file, pos, gtids, event: position.event, isByGtid: false }
    : { ...(await startAt(server, position)), event: position.event };
}

async function gtidProblem(server: Server, gtids: GtidSet): Promise<string | undefined> {
  const counts = (source: string): boolean => countsSource(server.settings, source);
  const executed = await executedGtids(server, gtids);
  if (!executed || !gtids.isWithin(executed, counts))
    return `this server lacks transactions that were already captured (it has "${executed?.toString()}" of "${gtids.toString()}"; if it is a replica, let it catch up)`;
  const purged = gtids instanceof MysqlGtids ? await server.gtids('@@global.gtid_purged') : undefined;
  if (gtids instanceof MysqlGtids && purged instanceof MysqlGtids) {
    if (!purged.isWithin(gtids, counts)) return `transactions after "${gtids.toString()}" have been purged`;
    gtids.addAll(purged, (source) => !counts(source));
  }
  const answer = await probe(server, { beyond: gtids });
  return typeof answer === 'string' ? answer : undefined;
}

/**
 * A MariaDB replica that began from a backup has logged nothing of a domain that has been quiet since. Such a domain
 * counts only where the replica stands just where we do, since what lies between would be in no binlog of its own.
 */
async function executedGtids(server: Server, ours: GtidSet): Promise<GtidSet | undefined> {
  if (!server.isMariadb) return server.gtids('@@global.gtid_executed');
  const read = ours.toString().split(',');
  const applied = (await server.value('@@global.gtid_slave_pos'))
    .split(',')
    .filter((gtid) => read.includes(gtid));
  return parseGtids([...applied, await server.value('@@global.gtid_binlog_pos')].join(), true);
}

/** When the origin's file was begun, or the server's reason for not sending it. */
async function probe(server: Server, origin: Origin): Promise<number | string | undefined> {
  try {
    return await Dump.probe(server, origin);
  } catch (error) {
    if (errorNumber(error) !== CANNOT_SEND_BINLOG || !(error instanceof Error)) throw error;
    return messageOf(error.cause).replace(/\.$/, '');
  }
}
