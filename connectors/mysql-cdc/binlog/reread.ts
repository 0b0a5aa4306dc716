import { FatalError, TransientError } from '../../../core/sdk/index.js';
import type { Server } from '../server.js';
import { Dump } from './dump.js';
import { type BinlogEvent, FIRST_POS, isBefore, type Place } from './event.js';
import { Framer, type Group } from './framer.js';

/** The events of a group that was too large to hold, read again over another connection. It returns the group, ended. */
export async function* reread(server: Server, start: Place): AsyncGenerator<BinlogEvent[], Group> {
  const framer = new Framer();
  for await (const events of Dump.read(server, start)) {
    for (const event of events) {
      const group = framer.push(event);
      if (!group) continue;
      yield group.take();
      return group;
    }
    if (framer.open) yield framer.open.take();
  }
  throw new TransientError(`The binlog ends inside the transaction at ${start.file}:${start.pos}.`);
}

/** How a group ends. The server has logged all of it before it sends any. */
export async function foresee(server: Server, start: Place): Promise<Group> {
  const reading = reread(server, start);
  for (;;) {
    const step = await reading.next();
    if (step.done) return step.value;
  }
}

/** Searches backwards, file by file, for where an XA transaction was prepared. The group has none of its events. */
export async function findPrepared(server: Server, { xid, start }: Group): Promise<Group> {
  const files = (await server.files()).filter(({ file }) => isBefore({ file, pos: 0 }, start));
  for (const end of files.reverse()) {
    const found = await lastPrepared(server, xid, end.file === start.file ? start : end);
    if (found) return found;
  }
  throw new FatalError(
    `The XA transaction ${xid} commits at ${start.file}:${start.pos}, and the binlog that holds its changes has been purged. Reset the connector's offsets to take a new snapshot.`,
  );
}

async function lastPrepared(server: Server, xid: string, end: Place): Promise<Group | undefined> {
  const framer = new Framer();
  let found: Group | undefined;
  for await (const events of Dump.read(server, { file: end.file, pos: FIRST_POS })) {
    for (const event of events) {
      if (isBefore(end, event)) return found;
      const group = framer.push(event);
      if (group?.xid !== xid || group.ending?.outcome !== 'prepared') continue;
      group.take();
      found = group;
    }
    framer.open?.take();
  }
  return found;
}
