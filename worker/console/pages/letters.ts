import type { Cause, Letter, LetterList, ReplayReport, ReplayRequest } from '../../runtime/letters/report.js';
import { call, path } from '../api.js';
import { type Child, fill, h } from '../dom.js';
import { count, plural, time } from '../figures.js';
import { links } from '../links.js';
import { attempt, button, confirmed } from '../parts/actions.js';
import { badge, card, empty, heading, link, notice, padded, table } from '../parts/layout.js';
import { recordRow, recordTitles } from '../parts/record.js';

const MAX_REASONS = 10;

async function replayAll(
  route: string,
  request: ReplayRequest,
  show: (outcome: Child) => void,
): Promise<void> {
  const total = { written: 0, superseded: 0, filtered: 0, stillOpen: 0 };
  let left: ReplayReport['left'] = [];
  let after: string | undefined;
  do {
    const report = await call<ReplayReport>('POST', `${route}/replay`, { ...request, after });
    for (const key of ['written', 'superseded', 'filtered', 'stillOpen'] as const) total[key] += report[key];
    left = [...left, ...report.left].slice(0, MAX_REASONS);
    after = report.next;
    show(
      notice(
        total.stillOpen > 0 ? 'warn' : 'good',
        `${count(total.written)} written, ${count(total.superseded)} superseded by a newer value, ${count(total.filtered)} filtered out, ${count(total.stillOpen)} still open.`,
        left.map(({ id, reason }) => h('div', {}, `${id}: ${reason}`)),
      ),
    );
  } while (after !== undefined);
}

export async function lettersPage(name: string): Promise<Child> {
  const route = path`/connectors/${name}/dead-letters`;
  const [outcome, body] = [
    h('div', { class: 'stack', role: 'status' }),
    h('div', { class: 'stack', tabindex: -1 }),
  ];
  const state = h(
    'select',
    { 'aria-label': 'Letters to show' },
    h('option', { value: 'open' }, 'Open letters'),
    h('option', { value: 'all' }, 'All letters'),
  );
  let cause: string | undefined;

  const load = async (after?: string): Promise<void> => {
    const query = new URLSearchParams({
      state: state.value,
      ...(cause && { cause }),
      ...(after && { after }),
    });
    const list = await call<LetterList>('GET', `${route}?${query}`);
    const hadFocus = body.contains(document.activeElement);
    fill(
      body,
      list.notes.map((note) => notice('plain', note)),
      draw(list),
    );
    if (hadFocus) body.focus({ preventScroll: true });
  };
  const narrow = (id?: string) => (): Promise<void> => {
    cause = id;
    return load();
  };
  const actions = ({ replayable }: LetterList, request: ReplayRequest, open: number, suffix = ''): Child =>
    open > 0 && [
      replayable &&
        button(
          `Replay${suffix}`,
          () => replayAll(route, request, (shown) => fill(outcome, shown)).then(() => load()),
          suffix ? 'primary' : undefined,
        ),
      button(`Dismiss${suffix}`, async () => {
        if (
          !(await confirmed(
            `Dismiss ${plural(open, 'letter')}?`,
            'A dismissed letter is no longer open, and its record is not written.',
            'Dismiss',
          ))
        )
          return;
        const { dismissed } = await call<{ dismissed: number }>('POST', `${route}/dismiss`, request);
        fill(outcome, notice('good', `${plural(dismissed, 'letter')} dismissed.`));
        await load();
      }),
    ];
  const causeRow = (list: LetterList, { id, message, stage, last, open, settled }: Cause): Child[] => [
    [message, h('div', { class: 'quiet' }, stage && `${stage} · `, `last at ${time(last)}`)],
    count(open),
    count(settled),
    h('div', { class: 'row' }, button('Show', narrow(id)), actions(list, { cause: id }, open)),
  ];
  const letterRow = (list: LetterList, letter: Letter): Child => {
    const { id, origin, message } = letter;
    const from =
      origin &&
      [origin.topic, origin.partition, origin.offset].filter((part) => part !== undefined).join('/');
    const isOpen = letter.state === 'open';
    return recordRow(id, [badge(isOpen ? 'warn' : 'plain', letter.state), ' ', from], letter, [
      message && notice('warn', message),
      h('div', { class: 'row' }, actions(list, { ids: [id] }, Number(isOpen))),
    ]);
  };
  const draw = (list: LetterList): Child => {
    if (list.topic === null)
      return h(
        'section',
        { class: 'card' },
        empty(
          'It has no dead-letter topic',
          'To keep bad records and carry on, set errors.tolerance to all, and name a topic in errors.deadletterqueue.topic.name.',
          link(links.edit(name), 'Change its config'),
        ),
      );
    if (list.causes.length === 0)
      return h(
        'section',
        { class: 'card' },
        empty('No dead letters', `Bad records would be kept in ${list.topic}.`),
      );
    const rows = list.letters.map((letter) => letterRow(list, letter));
    return [
      card(
        `Causes · ${count(list.open)} open`,
        table(
          ['Cause', '#Open', '#Settled', '#Actions'],
          list.causes.map((each) => causeRow(list, each)),
        ),
        actions(list, {}, list.open, ' all'),
      ),
      card(
        cause ? 'Letters of one cause' : 'Letters',
        [
          rows.length > 0
            ? [recordTitles('Letter', 'From'), rows]
            : empty('No open letters', 'Choose "All letters" for those that are settled.'),
          list.next &&
            padded(
              h(
                'div',
                { class: 'row' },
                button('Next page', () => load(list.next)),
              ),
            ),
        ],
        cause && button('Show every cause', narrow()),
      ),
    ];
  };
  state.onchange = () => void attempt(load);
  await load();
  const about = [
    'Mend the cause, then replay. A replay goes to ',
    link(links.connector(name), name),
    ' alone, and never overwrites a newer value.',
  ];
  return [
    heading(`Dead letters of ${name}`, about, [
      state,
      button('Refresh', () => load()),
      h('a', { class: 'button', href: links.edit(name) }, 'Edit the config'),
    ]),
    outcome,
    body,
  ];
}
