// Appends ready batches to a broker, durably, and prints how long that took.
import { Broker } from '../../dist/core/broker/broker.js';
import { encodeBatches } from '../../dist/core/log/batch/encode.js';
import { splitBatches } from '../../dist/core/log/batch/header.js';

const [dataDir, batches, rowsABatch, rowBytes, inFlight] = process.argv
  .slice(2)
  .map((arg, at) => (at === 0 ? arg : Number(arg)));
const record = { timestamp: Date.now(), key: null, value: Buffer.alloc(rowBytes, 'x'), headers: [] };
const broker = await Broker.open({ dataDir, config: {}, report: console });
const topic = await broker.createTopic('t', {});

let left = batches;
async function write(ready) {
  while (left-- > 0) await topic.log(0).durable((await broker.append(topic, 0, ready)).endOffset);
}
const writers = Array.from({ length: inFlight }, () =>
  splitBatches(encodeBatches(Array(rowsABatch).fill(record), Infinity)),
);
const start = performance.now();
await Promise.all(writers.map(write));
console.log(
  JSON.stringify({
    seconds: (performance.now() - start) / 1000,
    rows: topic.log(0).highWatermark,
    bytes: topic.log(0).size,
  }),
);
await broker.close();
