import type { ConnectorOverview } from '../../runtime/watch/overview.js';
import { h, svg } from '../dom.js';
import { bytes, compact, duration, plural, rate, shortClass, sum } from '../figures.js';
import { links } from '../links.js';
import type { Live } from '../live.js';
import { stateName, type Tone, toneOf } from './layout.js';

const [WIDTH, HEIGHT, ROW, TOP] = [300, 54, 66, 30];
const COLUMNS = [16, 456, 896] as const;
const MAX_TOPICS = 40;

interface Box {
  readonly name: string;
  readonly href: string;
  readonly detail: string;
  readonly rate: number | undefined;
  readonly tone: Tone;
}

const clipped = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most - 1)}…` : text;

function detailOf({ state, lag, deadLetters, class: name }: ConnectorOverview): string {
  return [
    state === 'RUNNING' ? shortClass(name) : stateName(state),
    lag && `lag ${compact(lag.records)}${lag.records && lag.seconds ? ` (${duration(lag.seconds)})` : ''}`,
    deadLetters > 0 && plural(deadLetters, 'dead letter'),
  ]
    .filter(Boolean)
    .join(' · ');
}

function drawBox({ name, href, detail, tone, rate: perSecond }: Box, x: number, y: number): SVGElement {
  return svg(
    'a',
    { href, class: `box ${tone}` },
    svg('title', {}, `${name}: ${detail}, ${rate(perSecond)}`),
    svg('rect', { x, y, width: WIDTH, height: HEIGHT, rx: 8 }),
    svg('circle', { cx: x + 16, cy: y + 19, r: 4 }),
    svg('text', { x: x + 28, y: y + 23, class: 'name' }, clipped(name, 25)),
    svg('text', { x: x + WIDTH - 12, y: y + 23, class: 'rate' }, rate(perSecond)),
    svg('text', { x: x + 28, y: y + 41, class: 'detail' }, clipped(detail, 42)),
  );
}

/** Sources, topics and sinks in three columns. */
export function diagram({ overview, samples }: Live): HTMLElement {
  const last = samples.at(-1);
  const sources = overview.connectors.filter(({ type }) => type !== 'sink');
  const sinks = overview.connectors.filter(({ type }) => type === 'sink');
  // In the order of the connectors that use them, so that few lines cross.
  const used = [...new Set([...sources, ...sinks].flatMap(({ topics }) => topics))];
  const topics = used.slice(0, MAX_TOPICS);
  const ofConnector = (each: ConnectorOverview): Box => ({
    name: each.name,
    href: links.connector(each.name),
    detail: detailOf(each),
    rate: last?.connectors.get(each.name),
    tone: toneOf(each.state),
  });
  const ofTopic = (name: string): Box => {
    const parts = overview.topics.find((each) => each.name === name)?.partitions;
    const detail = parts
      ? `${plural(parts.length, 'partition')} · ${bytes(sum(parts, (each) => each.bytes))}`
      : 'Not made yet';
    return { name, href: links.topic(name), detail, rate: last?.topics.get(name), tone: 'plain' };
  };
  const columns = [sources.map(ofConnector), topics.map(ofTopic), sinks.map(ofConnector)];
  const rows = Math.max(...columns.map(({ length }) => length));
  const top = (column: number, row: number): number =>
    TOP + ROW * (row + (rows - (columns[column]?.length ?? 0)) / 2);

  const edges = (connectors: readonly ConnectorOverview[], column: 0 | 2): SVGElement[] =>
    connectors.flatMap(({ name, topics: own }, row) =>
      own
        .filter((topic) => topics.includes(topic))
        .map((topic) => {
          const [atConnector, atTopic] = [
            top(column, row) + HEIGHT / 2,
            top(1, topics.indexOf(topic)) + HEIGHT / 2,
          ];
          const [x1, y1, x2, y2] =
            column === 0
              ? [COLUMNS[0] + WIDTH, atConnector, COLUMNS[1], atTopic]
              : [COLUMNS[1] + WIDTH, atTopic, COLUMNS[2], atConnector];
          const isFlowing = last?.connectors.get(name) && (last.topics.get(topic) || own.length === 1);
          const middle = (x1 + x2) / 2;
          return svg('path', {
            class: isFlowing ? 'edge flowing' : 'edge',
            d: `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}`,
          });
        }),
    );
  const titles = [
    'Sources',
    used.length > MAX_TOPICS ? `Topics (${MAX_TOPICS} of ${used.length})` : 'Topics',
    'Sinks',
  ];
  return h(
    'div',
    { class: 'scroll' },
    svg(
      'svg',
      { class: 'diagram', viewBox: `0 0 ${COLUMNS[2] + WIDTH + COLUMNS[0]} ${TOP + rows * ROW + 4}` },
      COLUMNS.map((x, column) =>
        svg(
          'g',
          {},
          svg('text', { x, y: 20, class: 'detail' }, titles[column]),
          columns[column]?.map((box, row) => drawBox(box, x, top(column, row))),
        ),
      ),
      svg('g', {}, edges(sources, 0), edges(sinks, 2)),
    ),
  );
}
