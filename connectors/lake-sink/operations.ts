import type { ConnectorContext, SinkContext, SinkTask, TopicPartition } from '../../core/sdk/index.js';
import { moveOffsets } from './commit/move.js';
import { Runs } from './commit/runs.js';
import type { Settings } from './config.js';
import type { Family } from './family.js';
import { openPartFormats } from './files/part-formats.js';
import { openLake, withLake } from './lake.js';
import { Layout } from './layout/layout.js';
import { Router } from './router.js';
import { LakeTask } from './task.js';

export function check(family: Family, settings: Settings): Promise<void> {
  return withLake(settings, family, ({ store, layout }) => store.check(layout.base));
}

export async function start(family: Family, settings: Settings, context: SinkContext): Promise<SinkTask> {
  const router = new Router(settings, await openPartFormats(settings, family), context.log);
  const lake = await openLake(settings, family);
  try {
    await lake.store.check(lake.layout.base);
    const run = await Runs.of(lake, settings, context)?.present();
    return new LakeTask(
      { ...lake, layout: new Layout(settings, family, run?.folder) },
      router,
      settings,
      context,
    );
  } catch (error) {
    await lake.store.close();
    throw error;
  }
}

export function alterOffsets(
  family: Family,
  settings: Settings,
  offsets: ReadonlyMap<TopicPartition, number | null>,
  { connectorName }: ConnectorContext,
  signal: AbortSignal,
): Promise<void> {
  return withLake(settings, family, (lake) => moveOffsets(lake, connectorName, offsets, signal));
}

export function finishRun(
  family: Family,
  settings: Settings,
  context: ConnectorContext & { readonly clusterId: string },
): Promise<void> {
  return withLake(settings, family, async (lake) => {
    const folder = await Runs.of(lake, settings, context)?.finish();
    if (folder !== undefined) context.log.info(`The run in ${folder} is whole.`);
  });
}
