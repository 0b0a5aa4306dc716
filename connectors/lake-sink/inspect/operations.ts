import type {
  ConnectorContext,
  Destination,
  Logger,
  SinkPreview,
  SinkRecord,
} from '../../../core/sdk/index.js';
import { Runs } from '../commit/runs.js';
import type { Settings } from '../config.js';
import type { Family } from '../family.js';
import { openPartFormats } from '../files/part-formats.js';
import { openLake, withLake } from '../lake.js';
import { Layout } from '../layout/layout.js';
import { Router } from '../router.js';
import { LakeDestination } from './destination.js';
import { previewFiles } from './preview.js';

/** The task has already given whatever warning the records draw. */
const SILENT: Logger = { debug() {}, info() {}, warn() {}, warnOnce() {} };

export async function preview(
  family: Family,
  settings: Settings,
  records: readonly SinkRecord[],
  context: ConnectorContext,
): Promise<SinkPreview> {
  const router = new Router(settings, await openPartFormats(settings, family), context.log);
  return withLake(settings, family, (lake) => {
    const layout = new Layout(settings, family, Runs.of(lake, settings, context)?.nextName);
    return previewFiles({ ...lake, layout }, router, records);
  });
}

export async function inspect(family: Family, settings: Settings): Promise<Destination> {
  const formats = await openPartFormats(settings, family);
  return new LakeDestination(await openLake(settings, family), () => new Router(settings, formats, SILENT));
}
