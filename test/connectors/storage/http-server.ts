import { once } from 'node:events';
import http from 'node:http';
import { onTestFinished } from 'vitest';

/** A loopback server for one test. Returns its address. */
export async function httpServer(onRequest, onConnect?) {
  const server = http.createServer(onRequest).listen(0, '127.0.0.1');
  if (onConnect) server.on('connect', onConnect);
  await once(server, 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${server.address().port}`;
}
