import type { TopicPartition } from '../../../core/sdk/index.js';
import type { Catalog } from '../catalog/catalog.js';
import { type Settings, tableSettings } from '../config.js';
import { tablesOf } from '../routing.js';
import { append } from './append.js';
import { TableOffsets } from './offsets.js';

/** Commits a new place to resume to each table that has one. In the others, the group's offset decides. */
export async function moveOffsets(
  catalog: Catalog,
  settings: Settings,
  connector: string,
  wanted: ReadonlyMap<TopicPartition, number | null>,
  signal: AbortSignal,
): Promise<void> {
  for await (const table of tablesOf(catalog, settings)) {
    signal.throwIfAborted();
    const { branch, writeProperties } = tableSettings(settings, table.name);
    const offsets = new TableOffsets(table.metadata, connector, branch);
    const steps = [...wanted]
      .map(([{ topic, topicId, partition }, to]) => ({ topic, topicId, partition, to, rows: 0 }))
      .map((advance) => ({ advance, expected: offsets.next(advance) }))
      .filter(({ advance, expected }) => expected !== undefined && expected !== advance.to);
    if (steps.length > 0)
      await append(
        catalog,
        table,
        { connector, branch, writeProperties, dataFiles: new Map(), steps },
        signal,
      );
  }
}
