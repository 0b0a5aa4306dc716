import uPlot from 'uplot';
import { h, patch } from '../dom.js';
import { compact } from '../figures.js';
import { type Live, type Sample, watch } from '../live.js';
import { card } from './layout.js';
import { THEME_CHOSEN } from './theme.js';

const HEIGHT = 150;
const LEAST_SPAN_SECONDS = 30;

type Lines = Readonly<Record<string, (sample: Sample, live: Live) => number | undefined>>;

/** A card with one or two lines over the samples taken since the console was opened. */
export function chart(title: string, lines: Lines, left: AbortSignal): HTMLElement {
  const [frame, legend] = [
    h('div', { class: 'chart', role: 'img', 'aria-label': title }),
    h('span', { class: 'row' }),
  ];
  // A canvas knows no CSS variables, so each colour is resolved when it is drawn.
  const colour = (name: string) => (): string =>
    getComputedStyle(document.documentElement).getPropertyValue(name);
  const axis = { stroke: colour('--quiet'), font: '11px system-ui, sans-serif', ticks: { show: false } };
  // Set from the snapshots, since a chart with no samples yet would show 1970.
  let span: [number, number] = [Date.now() / 1000 - LEAST_SPAN_SECONDS, Date.now() / 1000];
  const plot = new uPlot(
    {
      width: 400,
      height: HEIGHT,
      legend: { show: false },
      cursor: { show: false },
      padding: [10, 28, 0, 0],
      scales: {
        x: { range: () => span },
        y: { range: (_, _min, max) => [0, Math.max(4, max * 1.15)] },
      },
      axes: [
        {
          ...axis,
          size: 26,
          space: 80,
          grid: { show: false },
          values: (_, ticks) => ticks.map((at) => new Date(at * 1000).toLocaleTimeString('en-GB')),
        },
        {
          ...axis,
          size: 48,
          grid: { stroke: colour('--line'), width: 1 },
          values: (_, ticks) => ticks.map(compact),
        },
      ],
      series: [
        {},
        ...Object.keys(lines).map((_, at) => ({
          stroke: colour(`--series-${at}`),
          width: 2,
          points: { show: false },
        })),
      ],
    },
    [[], ...Object.keys(lines).map(() => [])],
    frame,
  );
  const resizes = new ResizeObserver(() => plot.setSize({ width: frame.clientWidth, height: HEIGHT }));
  resizes.observe(frame);
  const redraw = (): void => plot.redraw(false);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', redraw, { signal: left });
  addEventListener(THEME_CHOSEN, redraw, { signal: left });
  left.addEventListener('abort', () => {
    resizes.disconnect();
    plot.destroy();
  });
  watch(left, (live) => {
    const values = Object.values(lines).map((line) =>
      live.samples.map((sample) => line(sample, live) ?? null),
    );
    const now = live.overview.at / 1000;
    span = [Math.min((live.samples[0]?.at ?? Infinity) / 1000, now - LEAST_SPAN_SECONDS), now];
    plot.setData([live.samples.map(({ at }) => at / 1000), ...values]);
    const last = values
      .map((line) => line.at(-1) ?? null)
      .map((value) => (value === null ? '–' : compact(value)));
    patch(
      legend,
      Object.keys(lines).map((label, at) => h('span', { class: `key series-${at}` }, `${label} ${last[at]}`)),
    );
  });
  return card(title, frame, legend);
}
