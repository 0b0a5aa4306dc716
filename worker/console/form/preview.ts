import type { PreviewReport, Step } from '../../runtime/preview/report.js';
import { type Child, h } from '../dom.js';
import { badge, card, empty, notice, padded } from '../parts/layout.js';
import { recordRow, recordTitles } from '../parts/record.js';

const STAGES = {
  read: 'As read',
  transform: 'Transform',
  bytes: 'In the topic',
  converted: 'Converted',
  sink: 'In the sink',
};

function stepOf({ stage, alias, record, outcome, error }: Step): Child {
  const title = STAGES[stage];
  if (record)
    return recordRow(
      title,
      alias ?? record.topic,
      record,
      record.valueSchema && [
        h('div', { class: 'quiet' }, 'Schema of the value'),
        h('pre', {}, record.valueSchema),
      ],
    );
  const said = (...what: Child[]): Child =>
    h(
      'div',
      { class: 'step' },
      h('span', { class: 'place' }, title),
      h('div', {}, alias && `${alias} `, what),
    );
  if (!outcome)
    return error === undefined
      ? said(badge('plain', 'Dropped'))
      : said(badge('bad', 'Bad record'), ` ${error}`);
  if ('action' in outcome)
    return said(
      badge('good', outcome.action),
      ` ${outcome.target}`,
      outcome.key && ` · key ${outcome.key}`,
      outcome.content && h('pre', {}, outcome.content),
    );
  return 'skipped' in outcome
    ? said(badge('plain', 'Skipped'), ` ${outcome.skipped}`)
    : said(badge('bad', 'Bad record'), ` ${Object.values(outcome).join(' ')}`);
}

export function previewOf({ records, targets, problems, notes }: PreviewReport): Child {
  return [
    problems.map(({ message }) => notice('bad', message)),
    notes.map((note) => notice('plain', note)),
    targets.map(({ kind, name, exists, definition }) =>
      card(
        `Writes the ${kind} ${name}`,
        definition && padded(h('pre', {}, definition)),
        exists !== undefined && badge('plain', exists ? 'Exists' : 'Not made yet'),
      ),
    ),
    records.map(({ steps }, at) =>
      card(`Record ${at + 1}`, [recordTitles('Step', 'Topic or transform'), steps.map(stepOf)]),
    ),
    records.length + problems.length === 0 &&
      card('Preview', empty('No records to show', 'There is nothing to read yet.')),
  ];
}
