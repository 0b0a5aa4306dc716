import path from 'node:path';
import pLimit from 'p-limit';
import { BrokerError } from '../../broker/errors.js';
import { JsonFile } from '../../broker/json-file.js';
import { localDisk } from '../../log/disk.js';
import { Meter } from './meter.js';

export const QUOTA_KEYS = ['producer_byte_rate', 'consumer_byte_rate'] as const;
export type QuotaKey = (typeof QUOTA_KEYS)[number];

/** In bytes a second. */
export type Rates = Readonly<Partial<Record<QuotaKey, number>>>;

/** Null is the default, for each client id that has no rate of its own. */
export type QuotaOwner = string | null;

const MAX_OWNERS = 10_000;

/** The rates that are set, kept in `quotas.json`, and what each client id has used of them. */
export class Quotas {
  readonly #file: JsonFile<[QuotaOwner, Rates][]>;
  readonly #lane = pLimit(1);
  readonly #meters = { producer_byte_rate: new Meter(), consumer_byte_rate: new Meter() };
  #rates: ReadonlyMap<QuotaOwner, Rates> = new Map();

  private constructor(dataDir: string) {
    this.#file = new JsonFile(localDisk, path.join(dataDir, 'quotas.json'));
  }

  static async load(dataDir: string): Promise<Quotas> {
    const quotas = new Quotas(dataDir);
    quotas.#rates = new Map(await quotas.#file.read());
    return quotas;
  }

  all(): [QuotaOwner, Rates][] {
    return [...this.#rates];
  }

  /** Undefined removes a rate. The change takes effect once it is durable. */
  alter(owner: QuotaOwner, change: Rates): Promise<void> {
    return this.#lane(async () => {
      const rates = { ...this.#rates.get(owner), ...change };
      const next = new Map(this.#rates).set(owner, rates);
      if (QUOTA_KEYS.every((key) => rates[key] === undefined)) next.delete(owner);
      if (next.size > MAX_OWNERS)
        throw new BrokerError('POLICY_VIOLATION', `At most ${MAX_OWNERS} client ids can have a quota.`);
      await this.#file.write([...next]);
      this.#rates = next;
    });
  }

  rateOf(key: QuotaKey, clientId: string): number {
    return this.#rates.get(clientId)?.[key] ?? this.#rates.get(null)?.[key] ?? Infinity;
  }

  /** Returns how long the client must now wait. */
  charge(key: QuotaKey, clientId: string, bytes: number): number {
    const rate = this.rateOf(key, clientId);
    return rate === Infinity ? 0 : this.#meters[key].charge(clientId, bytes, rate, performance.now());
  }
}
