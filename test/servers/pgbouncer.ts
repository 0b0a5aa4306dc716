import fs from 'node:fs';
import path from 'node:path';
import pg from 'pg';
import { freePort, handOver, serverDir, startServer } from './process.ts';
import { onPath } from './programs.ts';

export const pgbouncer = onPath('pgbouncer') ?? ['/usr/sbin/pgbouncer'].find((file) => fs.existsSync(file));

/** A pooler in transaction mode before the server on `serverPort`. Every login reaches it as `postgres`. */
export async function startPgBouncer(serverPort: number, settings: string[] = []) {
  const dir = serverDir('pgbouncer');
  const port = await freePort();
  const lines = [
    ...['[databases]', `* = host=127.0.0.1 port=${serverPort} user=postgres`, '[pgbouncer]'],
    ...['listen_addr = 127.0.0.1', `listen_port = ${port}`, 'unix_socket_dir =', 'auth_type = any'],
    ...['pool_mode = transaction', ...settings],
  ];
  fs.writeFileSync(path.join(dir, 'pgbouncer.ini'), `${lines.join('\n')}\n`);
  handOver(dir);
  const ready = async () => {
    const client = new pg.Client(`postgres://postgres@127.0.0.1:${port}/postgres`);
    await client.connect();
    return client.end().then(() => true);
  };
  const halt = await startServer(pgbouncer, ['pgbouncer.ini'], { cwd: dir, ready });
  return { port, stop: () => halt().then(() => fs.rmSync(dir, { recursive: true, force: true })) };
}
