import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs/promises';
import net from 'node:net';
import path from 'node:path';
import { codeOf, FatalError } from '../sdk/index.js';

const LOCK_NAME = /^\.lock-(\d+)-[0-9a-f]+$/;
/** A socket's whole path must fit in about 100 bytes, and its name takes up to 25. */
const MAX_DIR_BYTES = 70;

export type Unlock = () => Promise<void>;

/**
 * Node has no flock, and a process id proves nothing across containers or reboots. So the lock is a
 * listening socket, which the kernel closes however its owner ends. Each contender listens under a name
 * of its own and only then looks for others: two may both give up, but two can never both win.
 */
export async function lockDirectory(dir: string): Promise<Unlock> {
  if (process.platform === 'win32') return lockByPipe(dir);
  const name = `.lock-${process.pid}-${randomBytes(4).toString('hex')}`;
  const shortcut = Buffer.byteLength(dir) > MAX_DIR_BYTES ? path.join('/tmp', `headrace${name}`) : undefined;
  if (shortcut) await fs.symlink(dir, shortcut);
  try {
    const server = await listen(path.join(shortcut ?? dir, name));
    const unlock = async (): Promise<void> => {
      server.close();
      await fs.rm(path.join(dir, name), { force: true });
    };
    try {
      await clearRivals(dir, shortcut ?? dir, name);
    } catch (error) {
      await unlock();
      throw error;
    }
    return unlock;
  } finally {
    if (shortcut) await fs.rm(shortcut, { force: true });
  }
}

async function clearRivals(dir: string, reachedBy: string, ownName: string): Promise<void> {
  for (const name of await fs.readdir(dir)) {
    const owner = LOCK_NAME.exec(name)?.[1];
    if (owner === undefined || name === ownName) continue;
    if (await answers(path.join(reachedBy, name))) throw inUse(dir, `process ${owner}`);
    await fs.rm(path.join(dir, name), { force: true });
  }
  // A rival that looked between our bind and our listen took the socket for a dead one's, and removed it.
  if (!(await fs.readdir(dir)).includes(ownName)) throw inUse(dir, 'another process');
}

async function answers(socketPath: string): Promise<boolean> {
  const socket = net.connect(socketPath);
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    return !['ECONNREFUSED', 'ENOENT', 'ENOTSOCK'].includes(codeOf(error) ?? '');
  } finally {
    socket.destroy();
  }
}

async function lockByPipe(dir: string): Promise<Unlock> {
  const id = createHash('sha256')
    .update(await fs.realpath(dir))
    .digest('hex');
  const server = await listen(`\\\\.\\pipe\\headrace-${id}`).catch((error: unknown) => {
    throw codeOf(error) === 'EADDRINUSE' ? inUse(dir, 'another process') : error;
  });
  return async () => void server.close();
}

async function listen(address: string): Promise<net.Server> {
  const server = net.createServer((socket) => socket.destroy()).listen(address);
  await once(server, 'listening');
  return server.unref();
}

function inUse(dir: string, owner: string): FatalError {
  return new FatalError(
    `The data directory ${dir} is in use by ${owner}. Stop that worker, or choose another --data-dir.`,
  );
}
