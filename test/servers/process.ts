import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { until } from '../support/until.ts';

/** Most servers refuse to run as root. */
export const unprivileged = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};

export async function freePort(): Promise<number> {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

export function serverDir(name: string): string {
  return fs.mkdtempSync(path.join(os.tmpdir(), `headrace-${name}-`));
}

export function handOver(dir: string): void {
  if (unprivileged.uid === undefined) return;
  for (const entry of ['.', ...fs.readdirSync(dir, { recursive: true })]) {
    fs.chownSync(path.join(dir, entry), unprivileged.uid, unprivileged.gid);
  }
}

/** Starts a server, waits until `ready` holds, and returns a function that stops it by its process id. */
export async function startServer(command, args, { ready, stopSignal = 'SIGKILL', ...options }) {
  const child = spawn(command, args, { ...unprivileged, ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (data) => (output = (output + data).slice(-8000)));
  }
  const exited = once(child, 'exit');
  const kill = () => child.kill(stopSignal);
  process.once('exit', kill);
  const stop = async () => {
    process.off('exit', kill);
    kill();
    await exited;
  };
  let refusal = '';
  try {
    await until(
      `${path.basename(command)} to start`,
      async () => {
        const ending = child.exitCode ?? child.signalCode;
        if (ending !== null) throw new Error(`${command} exited (${ending}).`);
        refusal = '';
        return ready().catch((error) => void (refusal = `When last asked: ${error.message}\n`));
      },
      240_000,
    );
  } catch (error) {
    await stop();
    throw new Error(`${error.message}\n${refusal}${output}`, { cause: error });
  }
  return Object.assign(stop, { pid: child.pid });
}
