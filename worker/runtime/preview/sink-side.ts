import {
  type PreviewOutcome,
  type PreviewTarget,
  settingsFrom,
  type SinkConnector,
  type SinkRecord,
} from '../../../core/sdk/index.js';
import { SinkPipeline } from '../tasks/sink-pipeline.js';
import type { LiveTransform } from '../tasks/transform-chain.js';
import type { Step } from './report.js';
import type { Traveller } from './source-side.js';
import { type Subject, typedStep } from './subject.js';

const MAX_CHARACTERS = 2 ** 16;

/** Takes records through a sink's converters and transforms, adding to `steps`, and asks the sink what it would do. */
export async function sinkSide(
  subject: Subject,
  connector: SinkConnector,
  travellers: readonly Traveller[],
): Promise<PreviewTarget[]> {
  const { name, setup, stage } = subject;
  let seen: Step[] = [];
  const watched = setup.chain.map(({ stage: transform, apply }): LiveTransform => ({
    stage: transform,
    apply(record) {
      const result = apply(record);
      seen.push(typedStep(subject, { stage: 'transform', alias: transform.alias }, result));
      return result;
    },
  }));
  // A record that is tried again starts here again.
  const first: LiveTransform = {
    stage: { name: 'VALUE_CONVERTER', className: setup.value.className },
    apply: (record) => ((seen = [typedStep(subject, { stage: 'converted' }, record)]), record),
  };
  const pipeline = new SinkPipeline({ ...setup, chain: [first, ...watched] });

  const arrived: { record: SinkRecord; steps: Step[] }[] = [];
  for (const { steps, bytes } of travellers) {
    if (!bytes) continue;
    seen = [];
    const { records, rejections } = await pipeline.convert(bytes.origin, [bytes.stored]);
    steps.push(...seen);
    for (const {
      error,
      stage: { alias },
    } of rejections)
      steps.push({
        connector: name,
        stage: alias === undefined ? 'converted' : 'transform',
        alias,
        error: stage.redact(error.message),
      });
    for (const record of records) arrived.push({ record, steps });
  }
  if (arrived.length === 0) return [];
  if (!connector.preview) {
    stage.note(name, 'This connector cannot say what it would write.');
    return [];
  }

  const records = arrived.map(({ record }) => record);
  const settings = settingsFrom(connector.config, setup.config);
  const { targets, outcomes } = await connector.preview(settings, records, setup.context, setup.stopping);
  const shown = <T extends PreviewOutcome | PreviewTarget>(plain: T): T => ({
    ...plain,
    ...Object.fromEntries(
      Object.entries(plain).flatMap(([field, text]) =>
        typeof text === 'string' ? [[field, stage.redact(text).slice(0, MAX_CHARACTERS)]] : [],
      ),
    ),
  });
  outcomes.forEach((outcome, at) =>
    arrived[at]?.steps.push({ connector: name, stage: 'sink', outcome: shown(outcome) }),
  );
  return targets.map(shown);
}
