import type { ConnectorInfo } from '../../rest/connector-bodies.js';
import { NOTICE_HEADER } from '../../rest/notice.js';
import type { ConnectorStatus } from '../../runtime/status.js';
import type { ConnectorOverview, TaskOverview } from '../../runtime/watch/overview.js';
import { call, path, send } from '../api.js';
import { type Child, h, patch } from '../dom.js';
import { count, duration, rate, shortClass, time } from '../figures.js';
import { links } from '../links.js';
import { watch } from '../live.js';
import { attempt, button, confirmed, tell } from '../parts/actions.js';
import { chart } from '../parts/chart.js';
import { card, empty, heading, link, notice, stateBadge, stats, table } from '../parts/layout.js';
import { offsetsCard } from './offsets.js';

function action(label: string, method: string, route: string, done: string): HTMLElement {
  return button(label, () => send(method, route).then(() => tell('good', done)));
}

async function remove(name: string): Promise<void> {
  const release = h('input', { type: 'checkbox' });
  const consequence = [
    h('p', {}, 'Its topics and offsets stay, so a connector made again under this name resumes.'),
    h(
      'label',
      {},
      release,
      ' Also clear its offsets, and free what its upstream keeps, such as a replication slot',
    ),
  ];
  if (!(await confirmed(`Delete ${name}?`, consequence, 'Delete'))) return;
  const { headers } = await send('DELETE', path`/connectors/${name}?release=${String(release.checked)}`);
  const kept = decodeURIComponent(headers.get(NOTICE_HEADER) ?? '');
  addEventListener('hashchange', () => tell(kept ? 'warn' : 'good', `Deleted ${name}. ${kept}`), {
    once: true,
  });
  location.hash = '#/connectors';
}

function actionsOf({ name, state }: ConnectorOverview): Child {
  const route = path`/connectors/${name}`;
  const isHeld = state === 'PAUSED' || state === 'STOPPED';
  return [
    !isHeld && action('Pause', 'PUT', `${route}/pause`, 'Paused.'),
    // A failure hides whether it is also paused.
    (isHeld || state === 'FAILED') && action('Resume', 'PUT', `${route}/resume`, 'Resumed.'),
    action('Stop', 'PUT', `${route}/stop`, 'Stopped.'),
    action('Restart', 'POST', `${route}/restart?includeTasks=true`, 'Restarted.'),
    h('a', { class: 'button', href: links.letters(name) }, 'Dead letters'),
    h('a', { class: 'button', href: links.edit(name) }, 'Edit'),
    button('Delete', () => remove(name), 'danger'),
  ];
}

function doing({ retrying, waiting, standby, partitions = [] }: TaskOverview): string {
  if (retrying) return `Retrying (attempt ${retrying.attempts}): ${retrying.reason}`;
  if (waiting) return `Waiting: ${waiting}`;
  return standby
    ? 'On standby'
    : partitions.map(({ topic, partition }) => `${topic}/${partition}`).join(', ');
}

function tasksOf({ name, tasks }: ConnectorOverview): Child {
  if (tasks.length === 0)
    return empty('No tasks', 'A connector has none while it is stopped, or has failed to start.');
  return table(
    ['Task', 'State', 'Worker', 'Work', 'Last progress', '#Records', '#Action'],
    tasks.map((task) => [
      String(task.id),
      stateBadge(task.state),
      task.worker_id || 'This one',
      doing(task) || '–',
      task.lastProgress ? time(task.lastProgress) : '–',
      count(task.records),
      action('Restart task', 'POST', path`/connectors/${name}/tasks/${task.id}/restart`, 'Restarted.'),
    ]),
  );
}

function topicsOf({ topics, lag }: ConnectorOverview): Child {
  const topic = (name: string): Child => link(links.topic(name), name);
  if (topics.length === 0) return empty('No topics yet', 'They appear with the first record.');
  if (!lag?.partitions.length)
    return table(
      ['Topic'],
      topics.map((name) => [topic(name)]),
    );
  return table(
    ['Topic', '#Partition', '#Committed offset', '#Lag', '#Behind by'],
    lag.partitions.map((each) => [
      topic(each.topic),
      String(each.partition),
      String(each.committed ?? '–'),
      count(each.records),
      duration(each.seconds),
    ]),
  );
}

export async function connectorPage(name: string, left: AbortSignal): Promise<Child> {
  const route = path`/connectors/${name}`;
  const { config, type } = await call<ConnectorInfo>('GET', route);
  const [state, actions, figures, tasks, topics] = [
    h('span'),
    h('div', { class: 'row' }),
    h('div'),
    h('div'),
    h('div'),
  ];
  const traces = h('div', { class: 'stack' });
  const showTraces = async (): Promise<void> => {
    const status = await call<ConnectorStatus>('GET', `${route}/status`);
    const failed = [status.connector, ...status.tasks].filter((each) => each.state === 'FAILED');
    patch(
      traces,
      [...new Set(failed.map(({ trace }) => trace))].map((trace) =>
        notice(
          'bad',
          h('strong', {}, 'It has failed. Mend the cause, then restart it.'),
          h('pre', {}, trace),
        ),
      ),
    );
  };
  watch(left, ({ overview, samples }) => {
    const own = overview.connectors.find((each) => each.name === name);
    if (!own) return patch(state, 'No status');
    if (own.state === 'FAILED') void attempt(showTraces);
    else patch(traces);
    patch(state, stateBadge(own.state));
    patch(actions, actionsOf(own));
    patch(
      figures,
      stats({
        Rate: rate(samples.at(-1)?.connectors.get(name)),
        Records: count(own.records),
        ...(own.lag && { 'Lag, in records': count(own.lag.records), 'Behind by': duration(own.lag.seconds) }),
        'Bad records': count(own.errors),
      }),
    );
    patch(tasks, tasksOf(own));
    patch(topics, topicsOf(own));
  });
  const settings = Object.entries(config).map(([key, value]) => [h('code', {}, key), h('code', {}, value)]);
  return [
    heading(name, [state, ` ${shortClass(config['connector.class'] ?? null)} · ${type}`], actions),
    traces,
    figures,
    h(
      'div',
      { class: 'pair' },
      chart('Records a second', { Now: ({ connectors }) => connectors.get(name) }, left),
      type === 'sink' && chart('Lag, in records', { Now: ({ lags }) => lags.get(name) }, left),
    ),
    card('Tasks', tasks),
    card('Topics', topics),
    h('div', { class: 'pair' }, card('Config', table(['Key', 'Value'], settings)), offsetsCard(name, left)),
  ];
}
