// Holds each record up for a millisecond while there is a file named `slow`, so that a test can act in mid-load.
import fs from 'node:fs';
import { defineConfig, defineTransform, NotReady, sleep } from 'headrace/sdk';

export default defineTransform({
  classes: ['Slow'],
  config: defineConfig({}),
  create() {
    let count = 0;
    return {
      apply(record) {
        if (++count % 20 === 0 && fs.existsSync('slow')) throw new NotReady(sleep(20));
        return record;
      },
    };
  },
});
