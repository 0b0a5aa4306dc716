import { didYouMean, type RawConfig, splitList, wholeMatch } from '../../../core/sdk/index.js';
import { UsageError } from '../exit.js';
import type { Listed } from './connect-api.js';

export interface MovePlan {
  readonly sources: readonly Listed[];
  readonly sinks: readonly Listed[];
  /** Those that the sources write or the sinks read. */
  readonly topics: readonly string[];
}

export interface OldCluster {
  readonly connectors: readonly Listed[];
  readonly topics: readonly string[];
  /** The topics of each source that has not moved yet. */
  readonly written: ReadonlyMap<string, readonly string[]>;
}

export function reads(config: RawConfig, topic: string): boolean {
  const pattern = config['topics.regex']?.trim();
  return pattern ? wholeMatch(pattern).test(topic) : splitList(config.topics ?? '').includes(topic);
}

/**
 * A topic is on one side or the other, so all that writes or reads it moves at once. Sinks follow their sources
 * unasked; a source moves only when it is named. Those in `left` stay.
 */
export function planMove(names: readonly string[], left: readonly string[], old: OldCluster): MovePlan {
  const known = old.connectors.map(({ name }) => name);
  const stranger = [...names, ...left].find((name) => !known.includes(name));
  if (stranger !== undefined)
    throw new UsageError(`The old worker has no connector "${stranger}".${didYouMean(stranger, known)}`);

  const topicsOf = ({ name, type, config }: Listed): readonly string[] =>
    old.topics.filter((topic) =>
      type === 'sink' ? reads(config, topic) : old.written.get(name)?.includes(topic),
    );
  const moving = old.connectors.filter(({ name }) => names.includes(name));
  const topics = new Set<string>();
  // The list grows as it is walked.
  for (const connector of moving) {
    for (const topic of topicsOf(connector)) topics.add(topic);
    const joining = old.connectors.filter(
      (each) =>
        !moving.includes(each) &&
        !left.includes(each.name) &&
        topicsOf(each).some((topic) => topics.has(topic)),
    );
    for (const each of joining.filter(({ type }) => type !== 'sink')) {
      const shared = topicsOf(each).find((topic) => topics.has(topic));
      throw new UsageError(
        `The source ${each.name} writes ${shared}, which ${connector.name} uses, so they move together. Name it too, or pass --leave ${each.name}.`,
      );
    }
    moving.push(...joining);
  }
  return {
    sources: moving.filter(({ type }) => type !== 'sink'),
    sinks: moving.filter(({ type }) => type === 'sink'),
    topics: [...topics].sort(),
  };
}
