import type { TopicInfo } from '../../core/cluster/cluster.js';
import type { Overview } from '../runtime/watch/overview.js';
import { call, messageOf } from './api.js';
import { sum } from './figures.js';

const POLL_MS = 2_000;
/** Ten minutes. */
const MAX_SAMPLES = 300;

/** Rates are records a second, by name. */
export interface Sample {
  readonly at: number;
  readonly connectors: ReadonlyMap<string, number>;
  readonly topics: ReadonlyMap<string, number>;
  readonly lags: ReadonlyMap<string, number>;
}

export interface Live {
  readonly overview: Overview;
  readonly samples: readonly Sample[];
}

type Listener = (live: Live) => void;

const listeners = new Set<Listener>();
let latest: Live | undefined;

export const endOf = (topic: TopicInfo): number => sum(topic.partitions, ({ endOffset }) => endOffset);

function sampleOf(before: Overview, now: Overview): Sample {
  const rates = <T extends { name: string }>(
    old: readonly T[],
    items: readonly T[],
    of: (item: T) => number,
  ): Map<string, number> => {
    const counts = new Map(old.map((item) => [item.name, of(item)]));
    // A count that fell was restarted, and gives no rate this time.
    const grown = items.map((item) => [item.name, of(item) - (counts.get(item.name) ?? Infinity)] as const);
    return new Map(
      grown.filter(([, by]) => by >= 0).map(([name, by]) => [name, (by * 1000) / (now.at - before.at)]),
    );
  };
  return {
    at: now.at,
    connectors: rates(before.connectors, now.connectors, ({ records }) => records),
    topics: rates(before.topics, now.topics, endOf),
    lags: new Map(now.connectors.flatMap(({ name, lag }) => (lag ? [[name, lag.records]] : []))),
  };
}

async function refresh(): Promise<void> {
  const overview = await call<Overview>('GET', '/overview');
  if (overview.at === latest?.overview.at) return;
  const isLater = latest && overview.at > latest.overview.at;
  const samples = latest && isLater ? [...latest.samples, sampleOf(latest.overview, overview)] : [];
  latest = { overview, samples: samples.slice(-MAX_SAMPLES) };
  for (const listener of listeners) listener(latest);
}

/** Calls `listener` with the last snapshot and each later one, until the page is left. */
export function watch(left: AbortSignal, listener: Listener): void {
  if (left.aborted) return;
  listeners.add(listener);
  left.addEventListener('abort', () => listeners.delete(listener));
  if (latest) listener(latest);
}

/** One request at a time, and none from a hidden tab. */
export async function poll(report: (problem?: string) => void): Promise<never> {
  for (;;) {
    while (document.hidden)
      await new Promise((shown) => document.addEventListener('visibilitychange', shown, { once: true }));
    await refresh().then(
      () => report(),
      (error: unknown) => report(messageOf(error)),
    );
    await new Promise((due) => setTimeout(due, POLL_MS));
  }
}
