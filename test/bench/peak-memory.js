// Loaded into a measured process: notes its peak resident memory, in bytes, as it exits.
import fs from 'node:fs';
import { isMainThread } from 'node:worker_threads';

function peakKiB() {
  // On Linux, getrusage can report the parent's peak from before the exec.
  const status = process.platform === 'linux' ? fs.readFileSync('/proc/self/status', 'utf8') : '';
  return Number(/VmHWM:\s+(\d+)/.exec(status)?.[1] ?? process.resourceUsage().maxRSS);
}

if (isMainThread)
  process.on('exit', () => fs.writeFileSync(process.env.PEAK_MEMORY_FILE, String(peakKiB() * 1024)));
