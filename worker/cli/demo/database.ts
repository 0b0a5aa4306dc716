import { fork } from 'node:child_process';
import { FatalError } from '../../../core/sdk/index.js';

export interface Database {
  readonly url: string;
  stop(): Promise<void>;
}

/** An empty Postgres in memory, on a free loopback port. It ends with this process, however that ends. */
export async function startDatabase(): Promise<Database> {
  const child = fork(new URL('./database-process.js', import.meta.url), {
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  const exited = new Promise<void>((resolve) => child.once('exit', () => resolve()));
  const address = await Promise.race([new Promise((resolve) => child.once('message', resolve)), exited]);
  if (typeof address !== 'string')
    throw new FatalError("The demo's database did not start. It needs about 1 GB of free memory.");
  return {
    url: `postgres://postgres@${address}/postgres`,
    async stop() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}
