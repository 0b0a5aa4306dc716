import type { TopicInfo } from '../../../core/cluster/cluster.js';
import type { Overview } from '../watch/overview.js';
import type { Worker } from '../worker.js';
import type { Commands } from './wording.js';

/** What every check is given. */
export interface Evidence {
  readonly worker: Worker;
  /** Oldest first. They end with `now`. */
  readonly samples: readonly Overview[];
  readonly now: Overview;
  /** On a Kafka cluster, only those that the connectors or the worker use. */
  readonly topics: readonly TopicInfo[];
  readonly commands: Commands;
  /** A check adds what it could not look at. */
  readonly problems: string[];
}

export interface Rise {
  readonly from: number;
  readonly to: number;
  readonly seconds: number;
}

/** Undefined unless the figure never fell, and rose in at least half of the steps. One burst is not a trend. */
export function steadyRise(
  samples: readonly Overview[],
  figure: (sample: Overview) => number | undefined,
): Rise | undefined {
  const points = samples.flatMap((sample) => {
    const value = figure(sample);
    return value === undefined ? [] : { at: sample.at, value };
  });
  const [first, last] = [points[0], points.at(-1)];
  const steps = points.slice(1).map(({ value }, index) => value - (points[index]?.value ?? value));
  const rises = steps.filter((step) => step > 0).length;
  if (!first || !last || steps.some((step) => step < 0) || rises < Math.max(2, steps.length / 2))
    return undefined;
  return { from: first.value, to: last.value, seconds: (last.at - first.at) / 1000 };
}
