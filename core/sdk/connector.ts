import type { ConfigSpec, RawConfig } from './config/spec.js';
import type { ConnectorContext } from './context.js';
import type { SinkContext, SinkTask } from './sink.js';
import type { SourceContext, SourceTask } from './source.js';

/**
 * A connector is the default export of a module that is cheap to load: the main thread imports it to
 * validate configs. Its methods run on task threads, and import the driver only when they are called.
 */
interface Definition<S> {
  /** Upstream's class name first, then other names. Connect's short aliases are derived from each. */
  readonly classes: readonly [string, ...string[]];
  readonly config: ConfigSpec<S>;
  /** For `validate --connect`: reaches the outside system, changes nothing, and throws what a task would. */
  check?(settings: S, context: ConnectorContext, signal: AbortSignal): Promise<void>;
}

export interface SourceConnector<S = unknown> extends Definition<S> {
  readonly type: 'source';
  /** Splits the work into at most `maxTasks` shares, one a task. The same work must give the same shares. */
  split(settings: S, maxTasks: number, context: ConnectorContext, signal: AbortSignal): Promise<RawConfig[]>;
  /** How often to split again. Tasks restart when their shares change. */
  splitEveryMs?(settings: S): number | undefined;
  start(settings: S, share: RawConfig, context: SourceContext): Promise<SourceTask>;
}

/** A sink has `tasks.max` tasks, and its topics' partitions are spread over them. */
export interface SinkConnector<S = unknown> extends Definition<S> {
  readonly type: 'sink';
  start(settings: S, context: SinkContext): Promise<SinkTask>;
}

export type Connector = SourceConnector | SinkConnector;

export function defineSource<S>(definition: Omit<SourceConnector<S>, 'type'>): SourceConnector<S> {
  return { type: 'source', ...definition };
}

export function defineSink<S>(definition: Omit<SinkConnector<S>, 'type'>): SinkConnector<S> {
  return { type: 'sink', ...definition };
}
