import fs from 'node:fs';
import { Redis } from 'ioredis';
import { freePort, handOver, serverDir, startServer } from './process.ts';
import { missing, onPath } from './programs.ts';

const program = onPath('redis-server');
export const noRedis = missing('redis-server', program);

/** For a server that a test kills: it has every write that it answered. */
export const DURABLE = ['--appendonly', 'yes', '--appendfsync', 'always'];

/** Starts Redis on a free loopback port. `options` are its own, and by default nothing is saved. */
export async function startRedis(options: string[] = []) {
  const [dir, port] = [serverDir('redis'), await freePort()];
  handOver(dir);
  const address = { host: '127.0.0.1', port };
  const args = ['--bind', address.host, '--port', `${port}`, '--dir', dir, '--save', '', ...options];

  /** Sends one command, on a connection of its own. */
  async function call(command: string, ...values) {
    const client = new Redis({ ...address, lazyConnect: true, retryStrategy: () => null });
    client.on('error', () => {});
    try {
      await client.connect();
      return await client.call(command, ...values);
    } finally {
      client.disconnect();
    }
  }
  const launch = () => startServer(program, args, { ready: () => call('ping') });

  let kill = await launch();
  return {
    address,
    url: `redis://127.0.0.1:${port}`,
    call,
    /** SIGKILL, and a new server on the same port and files. */
    async crash(whileDown = async () => {}) {
      await kill();
      await whileDown();
      kill = await launch();
    },
    async stop() {
      await kill();
      fs.rmSync(dir, { recursive: true, force: true });
    },
  };
}
