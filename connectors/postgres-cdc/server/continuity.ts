import { TransientError } from '../../../core/sdk/index.js';
import type { PostgresConnection } from '../../sql/postgres/connection.js';
import { formatLsn, type Lsn, parseLsn } from '../lsn.js';
import type { ServerIdentity, StreamPosition } from '../position.js';
import { factsOf } from './session.js';
import type { Slot } from './slot.js';
import type { Source } from './source.js';

export interface ServerHistory extends ServerIdentity {
  /** The end of the WAL. */
  readonly end: Lsn;
  /** Where each earlier timeline was left. */
  readonly forks: ReadonlyMap<number, Lsn>;
}

export async function readHistory(replication: PostgresConnection): Promise<ServerHistory> {
  const doing = 'identifying the server';
  const [system] = factsOf(await replication.command('IDENTIFY_SYSTEM', doing));
  const timeline = Number(system?.timeline);
  const [file] =
    timeline > 1 ? factsOf(await replication.command(`TIMELINE_HISTORY ${timeline}`, doing)) : [];
  const lines = [...(file?.content ?? '').matchAll(/^(\d+)\t(\S+)/gm)];
  return {
    systemId: system?.systemid ?? '',
    timeline,
    end: parseLsn(system?.xlogpos ?? ''),
    forks: new Map(lines.map(([, left, lsn = '']) => [Number(left), parseLsn(lsn)])),
  };
}

/** Where to go on from, or why the changes since the stored position cannot be had. */
export type Continuity = { readonly position: StreamPosition } | { readonly lost: string };

export function continuity(
  source: Source,
  stored: StreamPosition,
  history: ServerHistory,
  slot: Slot | undefined,
): Continuity {
  const onThisServer = placeInHistory(source, stored, history);
  if ('lost' in onThisServer) return onThisServer;
  const name = `slot "${source.settings['slot.name']}"`;
  if (!slot) {
    const isPromoted = stored.server && stored.server.timeline !== history.timeline;
    return {
      lost: isPromoted
        ? `a standby was promoted, and it has no copy of the ${name} (see slot.failover)`
        : `the ${name} is not on this server, so it was dropped or slot.name has changed`,
    };
  }
  if (slot.invalidation)
    return { lost: `the server invalidated the ${name} (${slot.invalidation}; see max_slot_wal_keep_size)` };
  return placeInSlot(source, onThisServer.position, slot);
}

function placeInHistory({ server }: Source, stored: StreamPosition, history: ServerHistory): Continuity {
  const { systemId, timeline } = history;
  const position = { ...stored, server: { systemId, timeline } };
  if (stored.server && stored.server.systemId !== systemId)
    return {
      lost: `this is another server: its system id is ${systemId}, and the position is from ${stored.server.systemId}`,
    };
  if (stored.server && stored.server.timeline !== timeline) {
    const fork = history.forks.get(stored.server.timeline);
    if (fork === undefined)
      return {
        lost: `the server is on timeline ${timeline}, which does not follow from timeline ${stored.server.timeline}`,
      };
    if (stored.partial ? stored.partial.commitLsn >= fork : stored.lsn > fork)
      return {
        lost: `a standby was promoted at ${formatLsn(fork)}, before it had changes that were already delivered (see synchronized_standby_slots)`,
      };
    // Past the fork the position had moved only over WAL with no captured change, and other WAL is there now.
    return { position: { ...position, resumeAt: Math.min(stored.resumeAt, fork) } };
  }
  if (stored.resumeAt <= history.end) return { position };
  const behind = `the server's WAL ends at ${formatLsn(history.end)}, before the stored position ${formatLsn(stored.resumeAt)}`;
  if (server.isStandby) throw new TransientError(`The standby has to catch up: ${behind}.`);
  return { lost: `${behind}, so it was restored from a backup or is another server` };
}

/** The slot is only ever advanced to a stored position, so one that is further on has been read or made by someone else. */
export function placeInSlot({ settings, context }: Source, position: StreamPosition, slot: Slot): Continuity {
  const { confirmed = position.resumeAt } = slot;
  const strategy = settings['offset.mismatch.strategy'];
  const atSlot = { position: { resumeAt: confirmed, lsn: confirmed, server: position.server } };
  if (confirmed <= position.resumeAt)
    return strategy === 'trust_slot' && confirmed < position.resumeAt ? atSlot : { position };
  const ahead = `the slot "${settings['slot.name']}" is at ${formatLsn(confirmed)}, past the stored position ${formatLsn(position.resumeAt)}`;
  if (strategy !== 'trust_slot' && strategy !== 'trust_greater_lsn') {
    return {
      lost: `${ahead}, so it was made again or something else has read it (to go on from there, set offset.mismatch.strategy=trust_slot)`,
    };
  }
  context.log.warn(`Going on from the slot, as offset.mismatch.strategy says: ${ahead}.`);
  return atSlot;
}

/**
 * Debezium's driver advances an idle slot without storing an offset. A slot that still keeps the WAL at the offset
 * cannot have been made since, so it is that.
 */
export function adoptDebeziumOffset(
  { context }: Source,
  stored: StreamPosition,
  slot: Slot | undefined,
): StreamPosition {
  const { confirmed = 0, restart = Infinity } = slot ?? {};
  if (stored.server || confirmed <= stored.resumeAt || restart > Math.max(stored.resumeAt, stored.lsn))
    return stored;
  context.log.warn(
    `The slot's last reader confirmed ${formatLsn(confirmed)}, past the offset ${formatLsn(stored.resumeAt)}. The stream starts there; any change between them went to that reader.`,
  );
  return { ...stored, resumeAt: confirmed };
}
