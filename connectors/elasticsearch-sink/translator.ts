import { BadRecordError, type Logger, type SinkRecord, type Struct } from '../../core/sdk/index.js';
import { readChange, type RowChange, tableOf } from '../change-event/read.js';
import type { Settings } from './config.js';
import { Creator } from './creator.js';
import type { Operation } from './operation.js';
import { identityOf, Route } from './route.js';
import { SearchIndex } from './search-index.js';
import type { Server } from './server.js';
import { nameVaries, targetNameOf } from './target-name.js';

/** There may be a new index for every day, or for every record. */
const MAX_ROUTES = 1000;

/** What a record asks of the server. */
export type Step =
  | Operation
  | { readonly action: 'truncate'; readonly source: Struct }
  | { readonly action: 'skip'; readonly counter: string; readonly why: string };

const ASIDE: Step = { action: 'skip', counter: 'events with no row skipped', why: 'the event has no row' };
const TOMBSTONE: Step = { action: 'skip', counter: 'tombstones skipped', why: 'it is a tombstone' };

/** Turns records into steps, for a task and for whatever has to know what a task would do. */
export class Translator {
  readonly #server: Server;
  readonly #settings: Settings;
  readonly #log: Logger;
  readonly #drain: (() => Promise<void>) | undefined;
  readonly #creator: Creator;
  readonly #appliesChanges: boolean;
  /** By topic name, or where that does not decide the index, by index and topic. */
  readonly #routes = new Map<string, Route>();
  /** Those that got a record since the last `confirm`. */
  readonly #used = new Set<Route>();
  #lastUsed: Route | undefined;

  /** `drain` resolves when every operation so far is delivered. Without it, nothing on the server is changed. */
  constructor(server: Server, settings: Settings, log: Logger, drain?: () => Promise<void>) {
    this.#server = server;
    this.#settings = settings;
    this.#log = log;
    this.#drain = drain;
    this.#creator = new Creator(server, settings);
    this.#appliesChanges = settings['cdc.mode'] === 'apply';
  }

  get indices(): SearchIndex[] {
    return [...this.#routes.values()].map(({ index }) => index);
  }

  /** Gives a promise where it has to ask the server first: await it, and call again. Throws a BadRecordError. */
  translate(given: SinkRecord): Step | Promise<void> {
    const change = this.#appliesChanges ? readChange(given) : undefined;
    if (change?.kind === 'aside') return ASIDE;
    if (change?.kind === 'truncate') return { action: 'truncate', source: change.source };
    const record = change && change.kind !== 'tombstone' ? unwrapped(given, change) : given;
    if (record.value === null && !this.#deletes(record)) return TOMBSTONE;

    const route = this.#routes.get(record.topic) ?? this.#routeOf(record);
    if (!route) return this.#forgetRoutes();
    if (route !== this.#lastUsed) this.#used.add((this.#lastUsed = route));
    return route.operation(record) ?? route.prepare(record);
  }

  /** To be called when the operations so far are delivered, and before their offsets are committed. */
  async confirm(): Promise<void> {
    for (const { index, fractions } of this.#used) {
      await index.confirmClaims();
      for (const field of fractions.hasNews ? fractions.cutBy(await index.mapping()) : []) {
        this.#log.warn(
          `field "${field}" of index "${index.name}" is mapped as a whole number, but a record has a fraction there. _source keeps it, and searches see only the whole part. Map the field as double in a new index.`,
        );
      }
    }
    this.#used.clear();
    this.#lastUsed = undefined;
  }

  /** Undefined if there is no room for another. */
  #routeOf(record: SinkRecord): Route | undefined {
    const { topic } = record;
    const name = targetNameOf(this.#settings, record);
    const key = nameVaries(this.#settings, topic) ? `${name}/\0${topic}` : topic;
    let route = this.#routes.get(key);
    if (!route && this.#routes.size < MAX_ROUTES) {
      const index = new SearchIndex(name, this.#server, this.#creator, this.#log, !this.#drain);
      this.#routes.set(key, (route = new Route(topic, index, this.#settings, this.#log)));
    }
    return route;
  }

  async #forgetRoutes(): Promise<void> {
    if (this.#drain) {
      await this.#drain();
      await this.confirm();
    }
    this.#used.clear();
    this.#routes.clear();
  }

  #deletes({ key, topic }: SinkRecord): boolean {
    const behavior = this.#appliesChanges ? 'delete' : this.#settings['behavior.on.null.values'];
    if (behavior === 'fail') {
      throw new BadRecordError(
        'the value is null (a tombstone). Set behavior.on.null.values to delete or ignore.',
      );
    }
    return (
      behavior === 'delete' && key !== null && ['key', 'header'].includes(identityOf(this.#settings, topic))
    );
  }
}

/** The row as a record of its own, or a tombstone for a delete. */
function unwrapped(record: SinkRecord, { kind, row, rowSchema, source }: RowChange): SinkRecord {
  if (record.key === null) {
    throw new BadRecordError(
      `the change to table "${tableOf(source)}" has no key, so its document cannot be found again. Give the table a primary key, or name its unique columns in the source's message.key.columns. (cdc.mode)`,
    );
  }
  return { ...record, value: kind === 'delete' ? null : row, valueSchema: rowSchema };
}
