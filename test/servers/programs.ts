import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** Servers drop root, so under root the cache must be somewhere that another user can read. */
export const cacheDir =
  process.env.HEADRACE_TEST_CACHE ??
  (process.getuid?.() === 0
    ? '/var/cache/headrace-test'
    : path.join(os.homedir(), '.cache', 'headrace-test'));

export function onPath(program: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(path.delimiter)
    .map((dir) => path.join(dir, program))
    .find((file) => fs.existsSync(file));
}

/** Fills a folder of the cache once, though several test processes may ask at the same time. */
export function cached(name: string, fill: (dir: string) => boolean): string | undefined {
  const dir = path.join(cacheDir, name);
  const [done, busy] = [`${dir}.done`, `${dir}.busy`];
  fs.mkdirSync(cacheDir, { recursive: true });
  while (!fs.existsSync(done)) {
    try {
      fs.writeFileSync(busy, String(process.pid), { flag: 'wx' });
    } catch (error) {
      if (error.code !== 'EEXIST') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
      if (!holderIsAlive(busy)) fs.rmSync(busy, { force: true });
      continue;
    }
    try {
      fs.rmSync(dir, { recursive: true, force: true });
      if (!fill(dir)) return undefined;
      fs.writeFileSync(done, '');
    } finally {
      fs.rmSync(busy, { force: true });
    }
  }
  return dir;
}

function holderIsAlive(file: string): boolean {
  try {
    return process.kill(Number(fs.readFileSync(file, 'utf8')), 0);
  } catch {
    return false;
  }
}

/** A conda-forge environment with these packages, or undefined where micromamba is missing or fails. */
export function fromCondaForge(name: string, packages: string[]): string | undefined {
  return cached(name, (dir) => {
    if (!onPath('micromamba')) return false;
    console.log(`Installing ${packages.join(' ')} into ${dir}`);
    const args = ['create', '-q', '-y', '-p', dir, '--override-channels', '-c', 'conda-forge', ...packages];
    return spawnSync('micromamba', args, { stdio: 'inherit' }).status === 0;
  });
}

/** Whether tests that need `what` must be skipped. A user gets a named skip; CI gets a failure. */
export function missing(what: string, found: unknown): boolean {
  if (found) return false;
  if (process.env.CI) throw new Error(`${what} is needed in CI and was not found`);
  console.warn(`Skipping the tests that need ${what}: it was not found.`);
  return true;
}
