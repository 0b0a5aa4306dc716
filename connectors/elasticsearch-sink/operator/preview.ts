import {
  type Logger,
  type PreviewOutcome,
  type PreviewTarget,
  type SinkPreview,
  type SinkRecord,
} from '../../../core/sdk/index.js';
import type { Settings } from '../config.js';
import { sourceOf } from '../operation.js';
import type { Server } from '../server.js';
import { writesToStreams } from '../settings/target.js';
import { targetNameOf } from '../target-name.js';
import { Translator } from '../translator.js';
import { judgeEach } from './steps.js';

export async function preview(
  server: Server,
  settings: Settings,
  records: readonly SinkRecord[],
  log: Logger,
): Promise<SinkPreview> {
  const translator = new Translator(server, settings, log);
  const outcomes = await judgeEach(translator, records, (step, record): PreviewOutcome => {
    if (step.action === 'refuse') return { refused: step.reason };
    if (step.action === 'skip') return { skipped: step.why };
    if (step.action === 'truncate') return { action: 'truncate', target: targetNameOf(settings, record) };
    return {
      action: step.action === 'update' ? 'upsert' : step.action,
      target: step.index,
      ...(step.identity !== 'server' && { key: step.id }),
      ...(step.action !== 'delete' && { content: sourceOf(step) }),
    };
  });

  const kind = writesToStreams(settings) ? 'data stream' : 'index';
  const { indices } = translator;
  const targets = [...new Set(indices.map(({ name }) => name))].map((name): PreviewTarget => {
    const plans = indices.flatMap((index) => (index.name === name && index.plan) || []);
    const properties = Object.fromEntries(plans.flatMap((plan) => Object.entries(plan.properties)));
    const definition = JSON.stringify({ properties }, null, 2);
    return {
      kind,
      name,
      exists: plans.every(({ exists }) => exists),
      ...(Object.keys(properties).length > 0 && { definition }),
    };
  });
  return { targets, outcomes };
}
