import {
  BadRecordError,
  type ConnectorContext,
  type PreviewOutcome,
  type SinkPreview,
  type SinkRecord,
} from '../../../core/sdk/index.js';
import type { Options } from '../config/options.js';
import { connect } from '../connect.js';
import type { Syntax } from '../database.js';
import { type Planned, Rehearsal } from './rehearsal.js';

export async function preview(
  options: Options,
  records: readonly SinkRecord[],
  context: ConnectorContext,
  signal: AbortSignal,
): Promise<SinkPreview> {
  const database = await connect(options.address, signal, 'read');
  try {
    const rehearsal = new Rehearsal(database, options, context, false);
    const outcomes = (await rehearsal.plan(records)).map((planned) => outcomeOf(planned, database.syntax));
    const targets = [...rehearsal.drafts].map(([name, { exists, sql }]) => ({
      ...{ kind: 'table', name, exists },
      definition: sql.length > 0 ? sql.join(';\n') : undefined,
    }));
    return { targets, outcomes };
  } finally {
    await database.close();
  }
}

function outcomeOf(planned: Planned, syntax: Syntax): PreviewOutcome {
  if (!planned) return { skipped: 'It asks nothing of a table, as the sink is configured.' };
  if (planned instanceof BadRecordError) return { refused: planned.message };
  const { verb, table, columns, keyCount } = planned.statement;
  const pairs = columns.map(
    ({ name, type }, at) => `${name} = ${syntax.literal(planned.row[at] ?? null, type)}`,
  );
  return {
    action: verb,
    target: table.label,
    key: pairs.slice(0, keyCount).join(', ') || undefined,
    content: verb === 'delete' || verb === 'truncate' ? undefined : pairs.join(', '),
  };
}
