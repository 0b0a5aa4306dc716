import fs from 'node:fs';
import { openBroker } from './broker.ts';
import { tempDir } from './temp-dir.ts';

/** The data directory as a kill at this moment would leave it. */
export function frozenCopy(dataDir: string): string {
  const copy = tempDir();
  fs.cpSync(dataDir, copy, { recursive: true, filter: (file) => !file.includes('.lock') });
  return copy;
}

/** Puts a restarted broker into `home`, which `openBroker` returned. `damage` gets the data directory in between. */
export async function restart(home, how: 'clean stop' | 'kill', damage = undefined) {
  if (how === 'clean stop') await home.close();
  const dataDir = frozenCopy(home.dataDir);
  damage?.(dataDir);
  const { now } = home.clock;
  Object.assign(home, await openBroker({}, dataDir));
  home.clock.now = now;
}
