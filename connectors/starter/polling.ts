import type { RawConfig } from '../../core/sdk/index.js';
import { patternOf, type Surveyed } from './survey.js';

const CHANGE_TIME = /updat|modif|chang/i;
const BULK_EVERY_MS = 3_600_000;

export type Poll =
  | { readonly mode: 'bulk' }
  | { readonly mode: 'incrementing'; readonly id: string }
  | { readonly mode: 'timestamp'; readonly time: string };

const GROUPS = { timestamp: 'changed-rows', incrementing: 'new-rows', bulk: 'all-rows' } as const;

/** Only an id that the database gives out is known to rise. */
export function pollFor({ columns }: Surveyed): Poll {
  const usable = columns.filter(({ name, notNull }) => notNull && /^[\p{L}\d_]+$/u.test(name));
  const time = usable.find(({ name, cursors }) => cursors.includes('timestamp') && CHANGE_TIME.test(name));
  const id = usable.find(({ autoIncrement, cursors }) => autoIncrement && cursors.includes('incrementing'));
  if (time) return { mode: 'timestamp', time: time.name };
  return id ? { mode: 'incrementing', id: id.name } : { mode: 'bulk' };
}

export function describePoll(poll: Poll): string {
  switch (poll.mode) {
    case 'timestamp':
      return `Polled by ${poll.time}, which each insert and update must set. Deletes are not seen.`;
    case 'incrementing':
      return `Polled by ${poll.id}. Updates and deletes are not seen.`;
    case 'bulk':
      return 'Read whole every hour, for lack of a column that rises. Deletes are not seen.';
  }
}

/** One polling source for each mode that some table needs. */
export function pollingSources(
  name: string,
  connection: RawConfig,
  tables: readonly Surveyed[],
): { name: string; config: RawConfig }[] {
  return Object.entries(GROUPS).flatMap(([mode, group]) => {
    const members = tables.filter((table) => pollFor(table).mode === mode);
    const mapping = members.map((table) => {
      const poll = pollFor(table);
      return `${patternOf(table)}:${'time' in poll ? `[${poll.time}]` : 'id' in poll ? poll.id : ''}`;
    });
    const cursor: RawConfig =
      mode === 'bulk'
        ? { 'poll.interval.ms': String(BULK_EVERY_MS) }
        : {
            [mode === 'timestamp' ? 'timestamp.columns.mapping' : 'incrementing.column.mapping']:
              mapping.join(','),
          };
    const config = {
      'connector.class': 'io.confluent.connect.jdbc.JdbcSourceConnector',
      ...connection,
      mode,
      'table.include.list': members.map(patternOf).join(','),
      ...cursor,
      'key.mode': 'primary_key',
      'topic.prefix': `${name}.`,
      'topic.naming': 'schema.table',
    };
    return members.length === 0 ? [] : [{ name: `${name}-${group}`, config }];
  });
}
