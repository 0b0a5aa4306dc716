import type { Move, Replication } from '../replication.js';
import { alterReassignments, listReassignments } from './apis.js';
import { byTopic, type Client } from './client.js';
import { alterConfig, topicConfigs } from './configs.js';
import { check, noSuchTopic } from './errors.js';
import { logDirsOf } from './log-dirs.js';
import { describeAddress } from './settings.js';

export async function movesIn({ brokers }: Client, timeoutMs: number): Promise<Move[]> {
  const response = await brokers.callAny(listReassignments, { timeoutMs }, { timeoutMs });
  check(response, 'list its reassignments');
  return response.topics.flatMap(({ name: topic, partitions }) =>
    partitions.map((each) => ({ topic, ...each })),
  );
}

export function replicationOf(
  client: Client,
  persist: <T>(attempt: () => Promise<T>) => Promise<T>,
): Replication {
  const { brokers, metadata } = client;
  const timeoutMs = brokers.settings['request.timeout.ms'];
  const running = async (): Promise<typeof brokers.nodes> => {
    await metadata.refresh([]);
    return brokers.nodes.toSorted((a, b) => a.nodeId - b.nodeId);
  };
  return {
    brokers: async () =>
      (await persist(running)).map((node) => ({
        id: node.nodeId,
        address: describeAddress(node),
        rack: node.rack,
      })),

    async settings(topics) {
      const configs = await persist(() => topicConfigs(client, topics));
      return new Map([...configs].map(([name, { effective }]) => [name, effective]));
    },

    logDirs: () =>
      persist(async () => {
        const perBroker = (await running()).map(async (node) =>
          (await logDirsOf(client, node)).map(({ path, freeBytes, sizes }) => ({
            broker: node.nodeId,
            path,
            usedBytes: [...sizes.values()].reduce((total, size) => total + size, 0),
            freeBytes,
            budgetBytes: null,
            reserveBytes: 0,
          })),
        );
        return (await Promise.all(perBroker)).flat();
      }),

    async placements(topics) {
      const names = [...new Set(topics)];
      const layouts = new Map(
        (await persist(() => metadata.refresh(names))).map((each) => [each.name, each]),
      );
      return names.flatMap((topic) => {
        const layout = layouts.get(topic);
        if (!layout) throw noSuchTopic(topic);
        return layout.partitions.map(({ replicas }, partition) => ({ topic, partition, replicas }));
      });
    },

    moves: () => persist(() => movesIn(client, timeoutMs)),

    reassign: (targets) =>
      persist(async () => {
        const topics = byTopic(targets, ({ partition, replicas }) => ({ partition, replicas }));
        const response = await brokers.callAny(alterReassignments, { timeoutMs, topics });
        check(response, 'reassign partitions');
        for (const { name, partitions } of response.topics)
          for (const answer of partitions) check(answer, `reassign ${name}-${answer.partition}`);
      }),

    configure: (type, name, changes) => persist(() => alterConfig(client, type, name, changes)),
  };
}
