// A sink that misbehaves on request, to put faults into the runtime. It notes its calls in a journal.
import fs from 'node:fs';
import {
  BadRecordError,
  defineConfig,
  defineSink,
  FatalError,
  secret,
  sleep,
  string,
  TransientError,
} from 'headrace/sdk';

export default defineSink({
  classes: ['ScriptedSink'],
  config: defineConfig({ dir: string({ help: '' }), password: secret({ optional: true, help: '' }) }),
  async start({ dir, password }, context) {
    const note = (entry) =>
      fs.appendFileSync(`${dir}/journal`, `${JSON.stringify({ task: context.taskId, ...entry })}\n`);
    const flagged = (name) => fs.existsSync(`${dir}/${name}`);
    let buffered = [];
    return {
      async open(partitions) {
        if (!flagged('holds-two')) return;
        note({ flushed: [], reason: 'opening' });
        while (flagged('slow')) await sleep(10);
        return new Map(partitions.map((partition) => [partition, 2]));
      },
      async write(records) {
        for (const record of records) {
          if (record.value === 'refuse')
            await context.reject([{ record, error: new BadRecordError(`refused with ${password}`) }]);
          else if (record.value === 'fatal' && flagged('broken'))
            throw new FatalError(`no permission for ${password}`);
          else if (record.value === 'spin') for (;;);
          else if (record.value === 'crash') setTimeout(() => null.boom);
          else if (record.value === 'unhandled') Promise.reject(new Error('nobody awaits this'));
          else if (record.value === 'exit') process.exit(3);
          else if (record.value === 'hog') for (const hoard = []; ;) hoard.push(new Array(10_000).fill({}));
          else buffered.push(record.value);
        }
      },
      async flush(delivered, reason, signal) {
        if (flagged('down')) throw new TransientError('The destination is down.');
        if (flagged('deaf')) await new Promise(() => {});
        while (flagged('slow') && !signal.aborted) await sleep(10);
        if (flagged('hold') && reason === 'interval') return new Map();
        note({ flushed: buffered, reason });
        buffered = [];
        return delivered;
      },
      async close() {},
    };
  },
});
