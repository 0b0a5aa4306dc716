import { isDeepStrictEqual } from 'node:util';
import type { PreviewOutcome } from '../../../core/sdk/index.js';
import type { PreviewReport, Step } from '../../runtime/preview/report.js';
import { printable } from '../output.js';
import { describeContent, indented } from './describe-content.js';

const WIDTH = 1_000;
const TITLES = { read: 'as read', bytes: 'as bytes', converted: 'as converted', sink: 'in the sink' };

export function describePreview({ records, targets, problems, notes }: PreviewReport): string {
  const parts = [
    ...records.map(
      ({ steps }, at) =>
        `Record ${at + 1}\n${indented(steps.map((step, index) => describeStep(step, steps.slice(0, index))).join('\n'), 2)}`,
    ),
    ...targets.map(({ connector, kind, name, exists, definition }) => {
      const standing = exists === undefined ? '' : exists ? ', which exists' : ', which is not there yet';
      return `${connector} writes to ${kind} ${name}${standing}${definition ? `:\n${indented(definition, 2)}` : '.'}`;
    }),
    notes.join('\n'),
    problems.map(({ connector, message }) => `${connector} failed: ${message}`).join('\n'),
  ];
  return printable(parts.filter(Boolean).join('\n\n'));
}

function describeStep(
  { connector, stage, alias, record, outcome, error }: Step,
  earlier: readonly Step[],
): string {
  const title = `${connector}, ${stage === 'transform' ? `after transform ${alias}` : TITLES[stage]}`;
  if (outcome) return `${title}: ${describeOutcome(outcome)}`;
  if (!record) return `${title}: ${error === undefined ? 'dropped' : `BAD RECORD. ${error}`}`;
  const { topic, partition, offset } = record;
  const place = offset === undefined ? `topic ${topic}` : `${topic}-${partition} offset ${offset}`;
  const last = earlier.findLast((step) => step.record)?.record;
  const isPlaceNew = stage === 'bytes' || topic !== last?.topic;
  // Converters only change how a header is spelt, and some sources add many.
  const areHeadersNew = !last || (stage === 'transform' && !isDeepStrictEqual(record.headers, last.headers));
  const content = describeContent(areHeadersNew ? record : { ...record, headers: [] }, WIDTH);
  return `${title}${isPlaceNew ? ` (${place})` : ''}\n${indented(content, 2)}`;
}

function describeOutcome(outcome: PreviewOutcome): string {
  if ('skipped' in outcome) return `skipped. ${outcome.skipped}`;
  if ('refused' in outcome) return `BAD RECORD. ${outcome.refused}`;
  const { action, target, key, content } = outcome;
  const cut = content !== undefined && content.length > WIDTH ? `${content.slice(0, WIDTH)}…` : content;
  return `${action} ${target}${key === undefined ? '' : `, key ${key}`}${cut ? `\n${indented(cut, 2)}` : ''}`;
}
