import { onTestFinished } from 'vitest';
import { startKafkaServer } from '../../core/wire/server.ts';
import { openBroker } from './broker.ts';
import { tempDir } from './temp-dir.ts';

export { spawnKafkaPort } from './kafka-port-process.ts';

/** All that `openBroker` gives, served on a free loopback port until the test ends. Its clock is the real one. */
export async function openKafkaPort(config = {}, dataDir = tempDir(), disk = undefined) {
  const settings = { 'group.initial.rebalance.delay.ms': '0', ...config };
  const opened = await openBroker(settings, dataDir, disk);
  let ahead = 0;
  Object.defineProperty(opened.clock, 'now', {
    get: () => Date.now() + ahead,
    set: (time) => (ahead = time - Date.now()),
  });
  const server = await startKafkaServer(opened.broker, { host: '127.0.0.1', port: 0, config: settings });
  let closing;
  const close = () => (closing ??= server.close().then(opened.close));
  onTestFinished(close);
  return { ...opened, server, port: server.port, address: `127.0.0.1:${server.port}`, close };
}
