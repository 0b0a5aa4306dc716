// Holds its records until it is flushed. A journal shows what each process took and wrote, and when it closed.
import fs from 'node:fs';
import { defineConfig, defineSink, string } from 'headrace/sdk';

export default defineSink({
  classes: ['HoldingSink'],
  config: defineConfig({ dir: string({ help: '' }) }),
  async start({ dir }) {
    const note = (event) =>
      fs.appendFileSync(`${dir}/journal`, `${JSON.stringify({ event, pid: process.pid })}\n`);
    let held = 0;
    return {
      async write(records) {
        held += records.length;
        note('hold');
      },
      async flush(delivered) {
        if (held > 0) note('write');
        held = 0;
        return delivered;
      },
      close: async () => note('close'),
    };
  },
});
