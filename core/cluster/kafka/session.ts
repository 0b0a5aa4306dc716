import { FatalError, type RawConfig, settingsFrom, TransientError } from '../../sdk/index.js';
import type { Session, SessionOptions } from '../backend.js';
import { type Client, newClient } from './client.js';
import { asTaskError } from './errors.js';
import { Feed } from './feed.js';
import { HoldUps } from './hold-ups.js';
import { Intake } from './intake.js';
import { connectionConfig, memberConfig } from './settings.js';
import { WritableTopics } from './topic-limits.js';

export interface Surroundings {
  /** The worker's keys of its own connection. */
  readonly connection: RawConfig;
  readonly isInternal: (topic: string) => boolean;
}

/** The cluster's end of one task's link. Each task has its own connections, so closing them ends all that it does. */
export function openSession({ connection, isInternal }: Surroundings, options: SessionOptions): Session {
  const { writer, clients = { producer: {}, consumer: {} } } = options;
  const closed = new TransientError('The task was disconnected from the cluster.');
  const holdUps = new HoldUps(options);
  const clientOf = (own: RawConfig): Client =>
    newClient(settingsFrom(connectionConfig, { ...connection, ...own }));
  const producer = clientOf(clients.producer);
  const topics = new WritableTopics(producer);
  const intake = new Intake(producer, writer, holdUps, isInternal);
  let consumer: Client | undefined;
  let state: { kind: 'open'; feed?: Feed } | { kind: 'closed' } = { kind: 'open' };

  const feed = (): Feed => {
    if (state.kind === 'closed' || !state.feed) throw closed;
    return state.feed;
  };
  const insistOnOpen = (): void => {
    if (state.kind === 'closed') throw closed;
  };
  return {
    link: {
      prepareTopics: (wanted) =>
        classified(() => holdUps.patiently((patience) => topics.prepare(wanted, patience))),
      append: (records, positions, step = 'commit') =>
        classified(() => intake.append({ records, positions, step })),
      partitionCount: (topic) =>
        classified(async () => {
          const { brokers, metadata } = consumer ?? producer;
          const [layout] = await holdUps.patiently((patience) =>
            brokers.persist(patience, () => metadata.refresh([topic])),
          );
          return layout?.partitions.length ?? 0;
        }),
      subscribe: (wanted) =>
        classified(async () => {
          insistOnOpen();
          const own = 'topics' in wanted.subscription && wanted.subscription.topics.find(isInternal);
          if (own) throw new FatalError(`"${own}" is an internal topic, which a sink cannot read.`);
          const client = (consumer = clientOf({ ...clients.consumer, 'client.id': wanted.clientId }));
          const settings = settingsFrom(memberConfig, clients.consumer);
          const parts = { client, options: wanted, settings, isInternal, holdUps };
          const ends = await Feed.ends(parts);
          insistOnOpen();
          state = { kind: 'open', feed: new Feed(parts, ends) };
        }),
      poll: (from) => classified(() => feed().poll(from)),
      commit: (offsets) => classified(() => feed().commit(offsets)),
    },
    fence: () => classified(() => intake.fence()),
    async close() {
      const left = state.kind === 'open' ? state.feed?.close(closed) : undefined;
      state = { kind: 'closed' };
      await Promise.all([left, intake.close(closed)]);
      consumer?.brokers.close();
    },
  };
}

async function classified<T>(call: () => Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (error) {
    throw asTaskError(error);
  }
}
