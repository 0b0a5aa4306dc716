import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import { RegistryError } from '../errors.js';
import { type Examination, examine, type Examiner, type Outcome } from './examine.js';

const DEADLINE_MS = 20_000;
const HEAP_MB = 256;
const IDLE_MS = 5_000;
const LIGHT_CHARACTERS = 8192;

/**
 * Examines schemas one at a time on a thread, so that none can stall the broker. The thread starts on demand, ends
 * when idle, and never keeps the process alive.
 */
export function offThread(deadlineMs = DEADLINE_MS): Examiner {
  const inTurn = pLimit(1);
  let thread: Worker | undefined;
  let idle: NodeJS.Timeout | undefined;
  const end = (): void => {
    void thread?.terminate();
    thread = undefined;
  };

  return (examination) =>
    inTurn(async () => {
      if (isLight(examination)) return examine(examination);
      clearTimeout(idle);
      const running = (thread ??= start());
      const signal = AbortSignal.timeout(deadlineMs);
      try {
        running.ref();
        running.postMessage(examination);
        const [outcome] = (await once(running, 'message', { signal })) as [Outcome];
        running.unref();
        idle = setTimeout(end, IDLE_MS).unref();
        return outcome;
      } catch (error) {
        end();
        if (signal.aborted) {
          throw new RegistryError('timeout', `The schema could not be checked within ${deadlineMs} ms.`);
        }
        if (error instanceof Error && 'code' in error && error.code === 'ERR_WORKER_OUT_OF_MEMORY') {
          return { invalid: `checking it takes more than ${HEAP_MB} MB of memory` };
        }
        throw error;
      }
    });
}

/**
 * A table's first schema is not worth the wait for a thread. Reading Avro is linear, but for checking a default
 * against unions; an escape could hide one.
 */
function isLight({ source: { type, text, references }, against }: Examination): boolean {
  const standsAlone = references.length === 0 && !against?.versions.length;
  return (
    type === 'AVRO' && standsAlone && text.length <= LIGHT_CHARACTERS && !/\\|"default"(?!:null)/.test(text)
  );
}

function start(): Worker {
  const thread = new Worker(new URL('./thread.js', import.meta.url), {
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
  });
  // An examination hears of its own failure. One that has been given up must not end the process.
  return thread.on('error', () => undefined);
}
