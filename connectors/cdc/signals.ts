import {
  getField,
  isStruct,
  type Logger,
  messageOf,
  parseJson,
  type Struct,
  type Value,
} from '../../core/sdk/index.js';
import { matchesAny, namePattern } from './setting-syntax.js';
import type { CaptureSettings } from './settings.js';
import type { SnapshotQueue } from './snapshot-queue.js';
import { fullName, type Row, type TableId } from './table.js';

export interface SignalTarget {
  readonly settings: CaptureSettings;
  readonly queue: SnapshotQueue;
  /** The tables that are captured now. */
  readonly tables: readonly TableId[];
  readonly log: Logger;
}

/** Debezium's own, which it writes around each range. They matter only to the process that wrote them. */
const WATERMARKS = /^snapshot-window-(open|close)$/;

/** Does what a new row of the signal table asks. A row that makes no sense is logged, since it cannot be taken back. */
export function obeySignal([id = null, type = null, data = null]: Row, target: SignalTarget): void {
  if (
    !target.settings['signal.enabled.channels'].includes('source') ||
    typeof type !== 'string' ||
    WATERMARKS.test(type)
  )
    return;
  const name = `Signal ${typeof id === 'string' ? `"${id}"` : 'without an id'}`;
  try {
    const request = typeof data === 'string' && data.trim() !== '' ? parseJson(data) : {};
    if (!isStruct(request)) throw new Error('its data is not a JSON object.');
    target.log.info(`${name}: ${obey(type, request, target)}`);
  } catch (error) {
    target.log.warn(`${name} was not obeyed: ${messageOf(error)}`);
  }
}

function obey(type: string, request: Struct, target: SignalTarget): string {
  const { queue } = target;
  const running = queue.all().filter(({ kind }) => kind === 'incremental');
  switch (type) {
    case 'execute-snapshot':
      return execute(request, target);
    case 'stop-snapshot': {
      const wanted = collections(request);
      const stopped = running.filter(({ id }) => wanted.length === 0 || matchesAny(wanted, fullName(id)));
      for (const { id } of stopped) queue.remove(id);
      return `stopped the snapshot of ${stopped.map(({ id }) => fullName(id)).join(', ') || 'no table'}.`;
    }
    case 'pause-snapshot':
    case 'resume-snapshot':
      for (const pending of running) queue.put({ ...pending, paused: type === 'pause-snapshot' });
      return type === 'pause-snapshot' ? 'paused the snapshot.' : 'resumed the snapshot.';
    case 'log':
      return textOf(request, 'message') ?? 'no message.';
    default:
      throw new Error(
        `"${type}" is not one of execute-snapshot, stop-snapshot, pause-snapshot, resume-snapshot, log.`,
      );
  }
}

/** A blocking snapshot is taken beside the stream too: the topic ends the same, and nothing waits. */
function execute(request: Struct, { queue, tables }: SignalTarget): string {
  const wanted = collections(request);
  const chosen = tables.filter((id) => matchesAny(wanted, fullName(id)));
  if (chosen.length === 0) throw new Error('its "data-collections" match no captured table.');
  const conditions = listOf(request, 'additional-conditions').filter(isStruct);
  const snapshots = chosen.map((id) => {
    const own = conditions.find((each) =>
      namePattern(unquoted(textOf(each, 'data-collection') ?? '')).pattern.test(fullName(id)),
    );
    const filter = conditionOf(own ? textOf(own, 'filter') : textOf(request, 'additional-condition'));
    return { id, kind: 'incremental', filter, surrogateKey: textOf(request, 'surrogate-key') } as const;
  });
  for (const snapshot of snapshots) queue.request(snapshot);
  return `taking a snapshot of ${chosen.map(fullName).join(', ')}.`;
}

/** A blocking snapshot's filter is a whole statement, of which the condition is what matters. */
function conditionOf(filter: string | undefined): string | undefined {
  if (filter === undefined || !/^select\s/i.test(filter)) return filter;
  const where = /^select\s+\*\s+from\s+\S+\s+where\s(.+)$/is.exec(filter.replace(/;$/, ''));
  if (!where)
    throw new Error('its filter is neither a condition nor of the form SELECT * FROM table WHERE condition.');
  return where[1];
}

function collections(request: Struct): ReturnType<typeof namePattern>[] {
  return listOf(request, 'data-collections').flatMap((each) =>
    typeof each === 'string' ? namePattern(unquoted(each.trim())) : [],
  );
}

function unquoted(name: string): string {
  return name.replace(/["`]/g, '');
}

function listOf(struct: Struct, field: string): Value[] {
  const value = getField(struct, field);
  return Array.isArray(value) ? value : [];
}

function textOf(struct: Struct, field: string): string | undefined {
  const value = getField(struct, field);
  return typeof value === 'string' && value.trim() !== '' ? value.trim() : undefined;
}
