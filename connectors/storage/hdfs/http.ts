import http from 'node:http';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { messageOf } from '../../../core/sdk/index.js';

const CONNECT_TIMEOUT_MS = 10_000;
const SILENCE_TIMEOUT_MS = 120_000;

export interface Response {
  readonly status: number;
  readonly location: string | undefined;
  readonly bytes: Buffer;
}

/** The request was never sent, so it may go to another server without being done twice. */
export class NotReached extends Error {}

/** Node's own client, because a data node sends "100 Continue" unasked, and undici takes that for an error. */
export class HttpClient {
  readonly #agents = {
    plain: new http.Agent({ keepAlive: true }),
    secure: new https.Agent({ keepAlive: true }),
  };

  send(url: string, method: string, body?: readonly Uint8Array[]): Promise<Response> {
    const headers = {
      // Gets past the guard against cross-site requests, where that is on.
      'x-xsrf-header': 'headrace',
      'content-type': 'application/octet-stream',
      'content-length': body?.reduce((sum, { length }) => sum + length, 0) ?? 0,
    };
    const request = url.startsWith('https:')
      ? https.request(url, { method, headers, agent: this.#agents.secure })
      : http.request(url, { method, headers, agent: this.#agents.plain });
    return new Promise((resolve, reject) => {
      let isConnected = true;
      // This limit begins once the socket is connected.
      request.setTimeout(SILENCE_TIMEOUT_MS);
      request.on('socket', (socket) => {
        const giveUp = (): void =>
          void request.destroy(new Error(`${new URL(url).host} did not answer in time`));
        isConnected = !socket.connecting;
        if (!isConnected) socket.setTimeout(CONNECT_TIMEOUT_MS).once('connect', () => (isConnected = true));
        socket.once('timeout', giveUp);
        request.once('close', () => socket.off('timeout', giveUp));
      });
      request.on('error', (cause) =>
        reject(isConnected ? cause : new NotReached(messageOf(cause), { cause })),
      );
      request.on('response', (response) => {
        const {
          statusCode: status = 0,
          headers: { location },
        } = response;
        buffer(response).then((bytes) => resolve({ status, location, bytes }), reject);
      });
      for (const piece of body ?? []) request.write(piece);
      request.end();
    });
  }

  close(): void {
    for (const agent of Object.values(this.#agents)) agent.destroy();
  }
}
