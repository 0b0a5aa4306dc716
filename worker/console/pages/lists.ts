import { type Child, h, patch } from '../dom.js';
import { bytes, count, duration, rate, shortClass, sum } from '../figures.js';
import { links } from '../links.js';
import { type Live, watch } from '../live.js';
import { badge, empty, heading, link, stateBadge, table } from '../parts/layout.js';

export const newConnector = (): HTMLElement =>
  h('a', { class: 'button primary', href: '#/new' }, 'New connector');

export function noConnectors(): HTMLElement {
  return empty(
    'No connectors yet',
    'A source reads a database or files into topics, and a sink writes topics somewhere else.',
    link('#/new', 'Make the first one'),
  );
}

function liveCard(left: AbortSignal, draw: (live: Live) => Child): HTMLElement {
  const body = h('section', { class: 'card' }, empty('Loading…'));
  watch(left, (live) => patch(body, draw(live)));
  return body;
}

export function connectorsPage(left: AbortSignal): Child {
  const list = liveCard(left, ({ overview: { connectors }, samples }) => {
    const rows = connectors.map(({ name, state, type, tasks, records, lag, errors, class: className }) => [
      link(links.connector(name), name),
      stateBadge(state),
      type,
      shortClass(className),
      count(tasks.length),
      rate(samples.at(-1)?.connectors.get(name)),
      count(records),
      lag ? count(lag.records) : '–',
      duration(lag?.seconds),
      count(errors),
    ]);
    const columns = [
      'Name',
      'State',
      'Type',
      'Class',
      '#Tasks',
      '#Rate',
      '#Records',
      '#Lag',
      '#Behind by',
      '#Bad records',
    ];
    return rows.length > 0 ? table(columns, rows) : noConnectors();
  });
  return [heading('Connectors', 'Counts begin when a task starts', newConnector()), list];
}

export function topicsPage(left: AbortSignal): Child {
  const list = liveCard(left, ({ overview: { topics, connectors }, samples }) => {
    const users = (topic: string, type: string): Child =>
      connectors
        .filter((each) => each.type === type && each.topics.includes(topic))
        .map(({ name }, at) => [at > 0 && ', ', link(links.connector(name), name)]);
    const rows = topics
      .toSorted((a, b) => Number(a.internal) - Number(b.internal))
      .map(({ name, internal, partitions }) => [
        [link(links.topic(name), name), ' ', internal && badge('plain', 'Internal')],
        users(name, 'source'),
        users(name, 'sink'),
        count(partitions.length),
        rate(samples.at(-1)?.topics.get(name)),
        count(sum(partitions, (each) => each.endOffset - each.startOffset)),
        bytes(sum(partitions, (each) => each.bytes)),
      ]);
    if (rows.length === 0) return empty('No topics yet', 'A source makes its topics when it first writes.');
    return table(['Name', 'Written by', 'Read by', '#Partitions', '#Rate', '#Offsets held', '#Size'], rows);
  });
  return [heading('Topics', 'Open one to read its records'), list];
}

export function lettersIndexPage(left: AbortSignal): Child {
  const list = liveCard(left, ({ overview: { connectors } }) => {
    const rows = connectors
      .toSorted((a, b) => b.deadLetters - a.deadLetters)
      .map(({ name, type, errors, deadLetters }) => [
        link(links.letters(name), name),
        type,
        count(errors),
        count(deadLetters),
      ]);
    return rows.length > 0
      ? table(['Connector', 'Type', '#Bad records', '#Dead letters'], rows)
      : noConnectors();
  });
  return [
    heading(
      'Dead letters',
      'These counts begin when a task starts. Open a connector for all its letters, older ones too.',
    ),
    list,
  ];
}
