import type { SourcePosition } from '../../core/sdk/index.js';
import { type TableId, tableKey } from '../cdc/table.js';
import type { TableDefinition } from './ddl/definition.js';

/** Stands for a table that exists, and whose definition at this place in the binlog is not known. */
export const UNKNOWN: TableDefinition = { charset: '', columns: [], indexes: [] };

export function isKnown(definition: TableDefinition | undefined): definition is TableDefinition {
  return definition !== undefined && definition.charset !== '';
}

/** Tables that are not captured, but may be renamed to one that is: likely ones are stored, and others kept in memory. */
const MAX_UNDERSTUDIES = 32;
const MAX_PASSING = 1000;

interface Entry {
  readonly id: TableId;
  readonly definition: TableDefinition;
}

/**
 * The definitions that hold at the stream's position, each stored as a position of its own. A database's default
 * character set is kept as a table with no name.
 *
 * A crash may keep only the first positions of a batch. So a changed definition is stored before the stream's position,
 * with the one before it and a version, and the stream's position names the version that it goes with.
 */
export class Definitions {
  version: number;
  readonly #server: string;
  readonly #ignoresCase: boolean;
  readonly #captures: (id: TableId) => boolean;
  readonly #stored = new Map<string, Entry>();
  readonly #understudies = new Set<string>();
  readonly #passing = new Map<string, Entry>();
  /** For each changed table, the definition that goes with the stream position last stored. */
  readonly #changed = new Map<
    string,
    { readonly id: TableId; readonly previous: TableDefinition | undefined }
  >();

  /** With no version, nothing stored can be trusted. */
  constructor(
    server: string,
    positions: readonly SourcePosition[],
    version: number | undefined,
    rules: { readonly ignoresCase: boolean; readonly captures: (id: TableId) => boolean },
  ) {
    this.#server = server;
    this.#ignoresCase = rules.ignoresCase;
    this.#captures = rules.captures;
    this.version = version ?? 0;
    for (const { partition, offset } of positions) {
      const { definition_database: namespace, definition_table: name } = partition;
      if (!offset || partition.server !== server || typeof namespace !== 'string' || typeof name !== 'string')
        continue;
      const id = { namespace, name };
      const isCurrent = version !== undefined && Number(offset.version) <= version;
      const text = isCurrent ? offset.definition : version !== undefined && offset.previous;
      // Only `takeChanges` writes this text.
      const definition = typeof text === 'string' ? (JSON.parse(text) as TableDefinition) : undefined;
      if (definition) this.#store({ id, definition });
      if (!isCurrent || !definition) this.#changed.set(this.#key(id), { id, previous: definition });
    }
    this.#trim();
  }

  get hasChanges(): boolean {
    return this.#changed.size > 0;
  }

  get(id: TableId): TableDefinition | undefined {
    const key = this.#key(id);
    return (this.#stored.get(key) ?? this.#passing.get(key))?.definition;
  }

  isStored(id: TableId): boolean {
    return this.#stored.has(this.#key(id));
  }

  /** The captured tables that exist. */
  tables(): TableId[] {
    return [...this.#stored].flatMap(([key, { id }]) =>
      id.name === '' || this.#understudies.has(key) ? [] : id,
    );
  }

  /** `isLikely` says of a table that is not captured that it may well take the place of one that is. */
  set(id: TableId, definition: TableDefinition, isLikely = false): void {
    const key = this.#key(id);
    const old = this.#stored.get(key);
    this.#passing.delete(key);
    if (old || isLikely || this.#captures(id)) {
      if (JSON.stringify(old?.definition) === JSON.stringify(definition)) return;
      this.#noteChange(key, id);
      this.#store({ id: old?.id ?? id, definition });
    } else this.#passing.set(key, { id, definition });
    this.#trim();
  }

  delete(id: TableId): void {
    const key = this.#key(id);
    if (this.#stored.has(key)) this.#noteChange(key, id);
    for (const collection of [this.#stored, this.#understudies, this.#passing]) collection.delete(key);
  }

  /** Forgets one database, or everything. Returns what was forgotten. */
  clear(database?: string): TableId[] {
    const prefix = database === undefined ? '' : this.#key({ namespace: database, name: '' });
    const ids = [...this.#stored, ...this.#passing].flatMap(([key, { id }]) =>
      key.startsWith(prefix) ? id : [],
    );
    for (const id of ids) this.delete(id);
    return ids;
  }

  /** Positions to store before the stream's own, which must then name `version`, and positions to store after it. */
  takeChanges(): { before: SourcePosition[]; after: SourcePosition[] } {
    const [before, after]: [SourcePosition[], SourcePosition[]] = [[], []];
    if (this.hasChanges) this.version++;
    const text = (definition: TableDefinition | undefined): string | null =>
      definition ? JSON.stringify(definition) : null;
    for (const [key, { id, previous }] of this.#changed) {
      const partition = {
        server: this.#server,
        definition_database: id.namespace,
        definition_table: id.name,
      };
      const definition = this.#stored.get(key)?.definition;
      before.push({
        partition,
        offset: { version: this.version, definition: text(definition), previous: text(previous) },
      });
      if (!definition) after.push({ partition, offset: null });
    }
    this.#changed.clear();
    return { before, after };
  }

  #key(id: TableId): string {
    return this.#ignoresCase ? tableKey(id).toLowerCase() : tableKey(id);
  }

  #noteChange(key: string, id: TableId): void {
    const old = this.#stored.get(key);
    if (!this.#changed.has(key)) this.#changed.set(key, { id: old?.id ?? id, previous: old?.definition });
  }

  #store(entry: Entry): void {
    const key = this.#key(entry.id);
    this.#stored.set(key, entry);
    if (!this.#captures(entry.id)) this.#understudies.add(key);
  }

  #trim(): void {
    for (const key of this.#understudies) {
      if (this.#understudies.size <= MAX_UNDERSTUDIES) break;
      const entry = this.#stored.get(key);
      if (entry) this.delete(entry.id);
    }
    const [oldest = ''] = this.#passing.keys();
    if (this.#passing.size > MAX_PASSING) this.#passing.delete(oldest);
  }
}
