// How every part takes its runs: in turn, after a warm-up, on a machine that has come to rest.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { collect } from '../support/live-memory.ts';

export const run = promisify(execFile);

const SCALE = Number(process.env.HEADRACE_BENCH_SCALE ?? 1);
export const RUNS = Number(process.env.HEADRACE_BENCH_RUNS ?? 3);
if (!(SCALE > 0 && Number.isInteger(RUNS) && RUNS > 0))
  throw new Error('HEADRACE_BENCH_SCALE takes a number above 0, and HEADRACE_BENCH_RUNS a count.');

/** A trial prints its figures and saves nothing. */
export const IS_TRIAL = SCALE !== 1 || RUNS < 3;

/** A full size, scaled for a trial to a multiple of `step`. */
export const sized = (full: number, step = 1000) => Math.max(1, Math.round((full * SCALE) / step)) * step;

export async function seconds(work): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

const busyMs = () => os.cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys, 0);

/** So that one side's unwritten pages, compiling and collecting are not paid for by the next. */
async function settle(): Promise<void> {
  collect();
  if (IS_TRIAL) return;
  await run('sync', ['--file-system', os.tmpdir()]);
  for (let looks = 0; looks < 10; looks++) {
    const before = busyMs();
    await sleep(150);
    if (busyMs() - before <= 30) return;
  }
}

/** Gives each contestant's results by name. The order is reversed every other round, and a warm-up is not counted. */
export async function inTurn(contestants, { warmUp = true, runs = RUNS } = {}) {
  const names = Object.keys(contestants);
  const results = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = warmUp ? 0 : 1; round <= runs; round++) {
    for (const name of round % 2 ? names.toReversed() : names) {
      await settle();
      const result = await contestants[name]({ isWarmUp: round === 0 });
      console.log(
        `  ${round === 0 ? 'warm-up' : `run ${round}`}, ${name}: ${JSON.stringify(result, rounded)}`,
      );
      if (round > 0) results[name].push(result);
    }
  }
  return results;
}

/** For `JSON.stringify`: four digits are more than any run can tell. */
export const rounded = (_key, value) =>
  typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(4)) : value;

export const pick = (results, field: string): number[] => results.map((result) => result[field]);

let names = 0;
/** A name for a connector, topic or slot that no earlier run has left offsets under. */
export const fresh = (stem: string) => `${stem}_${++names}`;

/** The sum of the processes' greatest resident sizes, since they began or since `forgetPeaks`. */
export function peakMegabytes(pids: number[]): number {
  const kibibytes = (pid) => Number(/VmHWM:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
  return pids.reduce((sum, pid) => sum + (kibibytes(pid) * 1024) / 1e6, 0);
}

export function forgetPeaks(pids: number[]): void {
  for (const pid of pids) fs.writeFileSync(`/proc/${pid}/clear_refs`, '5');
}

/** Runs `work` with the server on half of the cores and its clients on the rest, as if on two machines. */
export async function apart(server: number, clients: number[], work) {
  const allowed = /Cpus_allowed_list:\s+(\S+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1];
  const cores = allowed.split(',').flatMap((range) => {
    const [first, last = first] = range.split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_, at) => first + at);
  });
  const half = Math.ceil(cores.length / 2);
  const confine = async (pids: number[], to: number[]) => {
    for (const pid of pids)
      await run('taskset', ['--all-tasks', '--cpu-list', '--pid', to.join(), String(pid)]);
  };
  try {
    await confine([server], cores.slice(0, half));
    await confine(clients, cores.slice(-half));
    return await work();
  } finally {
    await confine([server, ...clients], cores);
  }
}

/** Every thread's time on a CPU, as Linux counts it. */
export function cpuSeconds(pid: number): number {
  const times = fs
    .readdirSync(`/proc/${pid}/task`)
    .map((id) => fs.readFileSync(`/proc/${pid}/task/${id}/schedstat`, 'utf8'));
  return times.reduce((total, line) => total + parseInt(line), 0) / 1e9;
}
