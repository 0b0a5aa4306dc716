import type { Socket } from 'node:net';
import type { Listener } from '../context.js';
import { plainAddress } from './advertised.js';

/** Counts sockets from the moment they are accepted, so that unfinished TLS handshakes count too. */
export class Admission {
  readonly #listener: Listener;
  readonly #sockets = new Set<Socket>();
  readonly #countByHost = new Map<string, number>();

  constructor(listener: Listener) {
    this.#listener = listener;
  }

  /** Closes a socket that is one too many. */
  admit(socket: Socket): boolean {
    const { settings, warn } = this.#listener;
    const host = plainAddress(socket.remoteAddress);
    const counts = [
      ['max.connections', this.#sockets.size],
      ['max.connections.per.ip', this.#countByHost.get(host) ?? 0],
    ] as const;
    const [reached] = counts.find(([key, count]) => count >= settings[key]) ?? [];
    if (reached) {
      warn(`Refused a Kafka connection from ${host}: ${reached} is ${settings[reached]}.`);
      socket.destroy();
      return false;
    }
    this.#sockets.add(socket);
    this.#count(host, 1);
    socket.once('close', () => {
      this.#sockets.delete(socket);
      this.#count(host, -1);
    });
    return true;
  }

  closeAll(): void {
    for (const socket of this.#sockets) socket.destroy();
  }

  #count(host: string, change: number): void {
    const count = (this.#countByHost.get(host) ?? 0) + change;
    if (count === 0) this.#countByHost.delete(host);
    else this.#countByHost.set(host, count);
  }
}
