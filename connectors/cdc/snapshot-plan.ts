import {
  didYouMean,
  FatalError,
  type RawConfig,
  type SnapshotPlan,
  type SnapshotRequest,
} from '../../core/sdk/index.js';
import type { TableFilter } from './filters.js';
import { matchesAny, type NamePattern } from './setting-syntax.js';
import type { CaptureSettings } from './settings.js';
import { SnapshotQueue, snapshotPosition } from './snapshot-queue.js';
import { fullName, type TableId, tableKey } from './table.js';

export interface PlannedSnapshot extends SnapshotPlan {
  readonly tables: readonly TableId[];
}

/** The positions that ask for a snapshot of the named tables, and the config that captures any that were left out. */
export function planSnapshot(
  settings: CaptureSettings,
  filter: TableFilter,
  request: SnapshotRequest,
  existing: readonly TableId[],
): PlannedSnapshot {
  const tables = request.tables.map((name) => findTable(name, existing));
  const added = tables.filter((id) => !filter.captures(id));
  const { key, include, exclude } = filter.namespaces;
  const hidden = added.filter(({ namespace }) => !filter.capturesNamespace(namespace));
  if (hidden[0] && settings['table.include.list'].length === 0) {
    throw new FatalError(
      `${fullName(hidden[0])} is in a ${key} that is not captured, and adding that would add all its tables. Change ${key}.include.list or ${key}.exclude.list first.`,
    );
  }
  const config = {
    ...admit(
      'table',
      settings['table.include.list'],
      settings['table.exclude.list'],
      added.map(fullName),
      request.config,
    ),
    ...admit(
      key,
      include,
      exclude,
      hidden.map(({ namespace }) => namespace),
      request.config,
    ),
  };
  const server = settings['topic.prefix'];
  // A table that the first snapshot has yet to finish stays in it, and starts again.
  const initial = new Set(
    new SnapshotQueue(server, request.positions)
      .all()
      .flatMap(({ id, kind }) => (kind === 'initial' ? tableKey(id) : [])),
  );
  const positions = tables.map((id) =>
    snapshotPosition(server, id, { id, kind: initial.has(tableKey(id)) ? 'initial' : 'incremental' }),
  );
  return { tables, config, positions };
}

function findTable(name: string, existing: readonly TableId[]): TableId {
  const wanted = name.toLowerCase();
  const found = [
    existing.filter((id) => fullName(id) === name),
    existing.filter((id) => fullName(id).toLowerCase() === wanted),
    existing.filter((id) => id.name.toLowerCase() === wanted),
  ].find((matches) => matches.length > 0);
  const [only, other] = found ?? [];
  if (!only) {
    const hint = didYouMean(name, existing.map(name.includes('.') ? fullName : (id) => id.name));
    throw new FatalError(`There is no table "${name}".${hint}`);
  }
  if (other)
    throw new FatalError(`"${name}" could be ${fullName(only)} or ${fullName(other)}. Give its full name.`);
  return only;
}

/** Adds names to an include list, under the spelling of its key that the config uses. */
function admit(
  kind: string,
  include: readonly NamePattern[],
  exclude: readonly NamePattern[],
  names: readonly string[],
  config: RawConfig,
): RawConfig {
  const excluded = names.find((name) => matchesAny(exclude, name));
  if (excluded !== undefined)
    throw new FatalError(`${excluded} is left out by ${kind}.exclude.list. Take it off that list first.`);
  const missing = [...new Set(names)].filter((name) => !matchesAny(include, name));
  if (include.length === 0 || missing.length === 0) return {};
  const literals = missing.map((name) => name.replace(/[\\^$.*+?()[\]{}|,]/g, '\\$&'));
  const keys = [`${kind}.include.list`, `${kind}.whitelist`].filter((key) => config[key]?.trim());
  return Object.fromEntries(
    keys.map((key) => [key, [...include.map(({ text }) => text), ...literals].join(',')]),
  );
}
