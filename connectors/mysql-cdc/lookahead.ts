import { type TableId, tableKey } from '../cdc/table.js';
import { Dump } from './binlog/dump.js';
import { isBefore, type Place } from './binlog/event.js';
import { Framer } from './binlog/framer.js';
import { isQuery, readQuery, statementOf } from './binlog/query-event.js';
import type { Capture } from './capture.js';
import { redefinedBy } from './ddl/statement.js';
import { UNKNOWN } from './definitions.js';
import { adopted, presentTable } from './today.js';

/**
 * Takes a table's definition from the server, where the binlog has not supplied one. Today's definition holds for
 * older events only if no statement has changed the table since, so a second reader goes through the binlog to see.
 */
export class Lookahead {
  readonly #capture: Capture;
  /** For captured tables, the end of the last statement seen to change each. */
  readonly #changedAt = new Map<string, Place>();
  #scannedTo: Place | undefined;

  constructor(capture: Capture) {
    this.#capture = capture;
  }

  /** Holds the definitions that the tables have at a place not before the stream's, or marks them as unknown there. */
  async resolve(ids: readonly TableId[], at: Place): Promise<void> {
    const { server, definitions, context } = this.#capture;
    const today = [];
    for (const id of ids) today.push(this.#changeAfter(id, at) ? undefined : await presentTable(server, id));
    if (ids.some((id) => !this.#changeAfter(id, at))) await this.#scan();
    for (const [index, id] of ids.entries()) {
      const present = today[index];
      if (this.#changeAfter(id, at)) definitions.set(id, UNKNOWN);
      else if (present) definitions.set(id, await adopted(server, present, context.log));
      else definitions.delete(id);
    }
  }

  /** Holds today's definition, unless the stream has a change to the table still to read. Returns where that change ends. */
  async refresh(id: TableId): Promise<Place | undefined> {
    const { definitions, progress } = this.#capture;
    const held = definitions.get(id);
    await this.resolve([id], progress.place);
    const change = this.#changeAfter(id, progress.place);
    if (change && held) definitions.set(id, held);
    else if (change) definitions.delete(id);
    return change;
  }

  /** Where the last statement ends that is known to change the table later than a place. */
  #changeAfter(id: TableId, at: Place): Place | undefined {
    const places = [id, { ...id, name: '' }].map((each) => this.#changedAt.get(this.#key(each)));
    return places.find((place) => place && isBefore(at, place));
  }

  async #scan(): Promise<void> {
    const { server, progress, filter, context } = this.#capture;
    const end = await server.end();
    if (this.#scannedTo && !isBefore(progress.place, this.#scannedTo)) {
      this.#scannedTo = undefined;
      this.#changedAt.clear();
    }
    if (!isBefore(this.#scannedTo ?? progress.place, end)) return;
    context.waiting("Looking through the binlog for changes to a table's definition.");
    const framer = new Framer();
    for await (const events of Dump.read(server, this.#scannedTo ?? progress.origin)) {
      for (const event of events) {
        const group = framer.push(event) ?? framer.open;
        if (group?.take().length !== 1 || !isQuery(event)) continue;

        for (const id of redefinedBy(statementOf(await readQuery(event, server), event)))
          if (id.name === '' ? filter.capturesNamespace(id.namespace) : filter.captures(id))
            this.#changedAt.set(this.#key(id), { file: event.file, pos: event.pos });
      }
      if (!isBefore(events.at(-1) ?? progress.place, end)) break;
    }
    this.#scannedTo = end;
    context.waiting(undefined);
  }

  #key(id: TableId): string {
    return this.#capture.server.ignoresCase ? tableKey(id).toLowerCase() : tableKey(id);
  }
}
