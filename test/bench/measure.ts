import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { table } from '../../worker/cli/output.ts';

export const run = promisify(execFile);

export async function seconds(work): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** Runs a Node program to its end. The time includes its start. */
export async function measureNode(args, cwd) {
  const env = { ...process.env, PEAK_MEMORY_FILE: path.join(cwd, 'peak-memory') };
  const hook = new URL('./peak-memory.js', import.meta.url).href;
  let stdout;
  const time = await seconds(
    async () =>
      ({ stdout } = await run(process.execPath, ['--import', hook, ...args.map(String)], { cwd, env })),
  );
  return { seconds: time, peak: Number(fs.readFileSync(env.PEAK_MEMORY_FILE, 'utf8')), stdout };
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export const whole = (value: number) => Math.round(value).toLocaleString('en-US');
export const megabytes = (bytes: number) => `${whole(bytes / 1e6)} MB`;

export function report(title: string, rows: string[][]): void {
  const machine = `${os.availableParallelism()} cores, ${os.cpus()[0].model.trim()}, Node ${process.versions.node}`;
  console.log(`\n${title} (${machine})\n\n${table(rows)}\n`);
}
