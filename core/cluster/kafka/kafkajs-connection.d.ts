/** What connection.ts uses of kafkajs's own modules, which is why its version is pinned. */
declare module 'kafkajs/src/network/connection.js' {
  import type { Socket } from 'node:net';
  import type { SASLOptions } from 'kafkajs';

  interface Request {
    readonly entry: {
      readonly apiKey: number;
      readonly apiName: string;
      readonly apiVersion: number;
      readonly correlationId: number;
      resolve(response: { payload: Buffer }): void;
      reject(error: Error): void;
    };
    readonly expectResponse: true;
    sendRequest(): void;
  }

  export default class Connection {
    constructor(options: {
      host: string;
      port: number;
      clientId: string;
      logger: object;
      socketFactory(options: { onConnect: () => void }): Socket;
      sasl: SASLOptions | undefined;
      connectionTimeout: number;
      enforceRequestTimeout: false;
    });
    readonly requestQueue: { push(request: Request): void; scheduleCheckPendingRequests(): void };
    /** How long the login lasts, in milliseconds; 0 for ever. */
    readonly sessionLifetime: { toNumber(): number };
    /** How long before that it is renewed. */
    reauthenticationThreshold: number;
    connect(): Promise<unknown>;
    /** Does nothing without a login, or while the last one holds. */
    authenticate(): Promise<void>;
    setVersions(versions: Record<number, { maxVersion: number }>): void;
    setSupportAuthenticationProtocol(isSupported: boolean): void;
    nextCorrelationId(): number;
    processData(data: Buffer): void;
    rejectRequests(error: Error): void;
  }
}
