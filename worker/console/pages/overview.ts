import { type Child, h, patch } from '../dom.js';
import { bytes, count, sum } from '../figures.js';
import { links } from '../links.js';
import { type Live, type Sample, watch } from '../live.js';
import { chart } from '../parts/chart.js';
import { diagram } from '../parts/diagram.js';
import { card, heading, link, notice, stats } from '../parts/layout.js';
import { newConnector, noConnectors } from './lists.js';

const rateOf =
  (type: string) =>
  (sample: Sample, { overview }: Live): number =>
    sum(overview.connectors, (each) => (each.type === type ? (sample.connectors.get(each.name) ?? 0) : 0));

export function overviewPage(left: AbortSignal): Child {
  const [about, alerts, figures, flow] = [h('span'), h('div', { class: 'stack' }), h('div'), h('div')];
  watch(left, (live) => {
    const { connectors, topics, disks, problems, backend } = live.overview;
    patch(about, backend === 'kafka' ? 'Topics are on a Kafka cluster' : 'Topics are in the embedded log');
    patch(
      alerts,
      problems.map((problem) => notice('warn', problem)),
      connectors
        .filter(({ state }) => state === 'FAILED')
        .map(({ name }) =>
          notice('bad', link(links.connector(name), name), ' has failed. Its page says why.'),
        ),
    );
    patch(
      figures,
      stats({
        'Connectors running': `${connectors.filter(({ state }) => state === 'RUNNING').length} of ${connectors.length}`,
        Topics: count(topics.filter(({ internal }) => !internal).length),
        'Lag, in records': count(sum(connectors, ({ lag }) => lag?.records ?? 0)),
        'Bad records': count(sum(connectors, ({ errors }) => errors)),
        'On disk': bytes(sum(disks, ({ usedBytes }) => usedBytes)),
      }),
    );
    patch(flow, connectors.length > 0 ? diagram(live) : noConnectors());
  });
  return [
    heading('Overview', about, newConnector()),
    alerts,
    figures,
    card('Flow', flow),
    h(
      'div',
      { class: 'pair' },
      chart('Records a second', { Sources: rateOf('source'), Sinks: rateOf('sink') }, left),
      chart('Lag, in records', { 'All sinks': ({ lags }) => sum([...lags.values()], (lag) => lag) }, left),
    ),
  ];
}
