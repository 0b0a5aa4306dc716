import { createHook, executionAsyncResource } from 'node:async_hooks';
import { PULSE } from './messages.js';

const OWNER = Symbol('job');

interface Owned {
  [OWNER]?: number;
}

/**
 * Keeps the id of the job whose code is running in shared memory, where the main thread can read it though
 * this one spins or has died. Each promise, timer and socket belongs to the job that made it.
 * Returns a function that runs code as a job.
 */
export function trackRunningJob(pulse: Int32Array): (id: number, code: () => void) => void {
  createHook({
    init(_id, _type, _trigger, resource: Owned) {
      resource[OWNER] = pulse[PULSE.runningJob];
    },
    before() {
      const resource: Owned = executionAsyncResource();
      pulse[PULSE.runningJob] = resource[OWNER] ?? 0;
    },
  }).enable();

  process.on('unhandledRejection', (reason, promise: Promise<unknown> & Owned) => {
    pulse[PULSE.runningJob] = promise[OWNER] ?? 0;
    throw reason;
  });
  // Callbacks still run while a thread winds down, so the culprit is noted at the moment of the crash.
  process.on(
    'uncaughtExceptionMonitor',
    () => void (pulse[PULSE.crashedJob] ||= pulse[PULSE.runningJob] ?? 0),
  );

  return (id, code) => {
    pulse[PULSE.runningJob] = id;
    code();
  };
}
