// The entry point of a task thread.
import { parentPort, workerData } from 'node:worker_threads';
import { linkClient } from '../../../core/cluster/link/client.js';
import { confineThread } from '../../../core/sdk/index.js';
import { confinementOf } from '../config/confinement.js';
import { runJob } from '../tasks/run-job.js';
import { trackRunningJob } from './blame.js';
import { BEAT_MS, type FromThread, PULSE, type StartMessage, type ToThread, toWire } from './messages.js';
import { remoteLink } from './remote-link.js';

const pulse = workerData as Int32Array;
function beat(): void {
  Atomics.add(pulse, PULSE.beats, 1);
  setTimeout(beat, Math.max(BEAT_MS, Atomics.load(pulse, PULSE.beatMs)));
}
beat();
const runAs = trackRunningJob(pulse);

parentPort?.on('message', ({ id, job, port }: StartMessage) => {
  const send = (message: FromThread): void => port.postMessage(message);
  confineThread(confinementOf(job.workerConfig));
  const stopping = new AbortController();
  port.on('message', (message: ToThread) => {
    if (message.type === 'stop') runAs(id, () => stopping.abort());
  });
  runAs(id, () => {
    const link = remoteLink(port);
    runJob(job, {
      topics: linkClient(link),
      registry: link.registry,
      desk: link.desk,
      emit: (event) => send({ type: 'event', event }),
      stopping: stopping.signal,
    }).then(
      () => send({ type: 'done' }),
      (error: unknown) => send({ type: 'done', error: toWire(error) }),
    );
  });
});
