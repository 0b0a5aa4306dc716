import type { FastifyInstance } from 'fastify';
import { type Slot, slotId } from '../../core/cluster/assignment.js';
import { type Cluster, type GroupInfo, RefusedError } from '../../core/cluster/cluster.js';
import { didYouMean } from '../../core/sdk/index.js';
import { invalid, listIn, numberIn, objectIn, required, type Route, textIn } from './request.js';

export interface GroupPartition extends Slot {
  /** Null where the group has committed nothing. */
  readonly offset: number | null;
  readonly endOffset: number;
  readonly lag: number;
  /** A member's id. */
  readonly owner: string | null;
}

export interface GroupBody extends GroupInfo {
  readonly partitions: readonly GroupPartition[];
}

async function describe(cluster: Cluster, groups: readonly GroupInfo[]): Promise<GroupBody[]> {
  const topics = await cluster.listTopics();
  const slots = topics.flatMap(({ name: topic, partitions }) =>
    partitions.map((info) => ({ ...info, topic })),
  );
  const describeOne = async (group: GroupInfo): Promise<GroupBody> => {
    const offsets = new Map(
      (await cluster.groupOffsets(group.id)).map((each) => [slotId(each), each.offset]),
    );
    const owners = new Map(
      group.members.flatMap(({ memberId, partitions }) => partitions.map((slot) => [slotId(slot), memberId])),
    );
    const partitions = slots.flatMap(({ topic, partition, startOffset, endOffset }) => {
      const [offset = null, owner = null] = [
        offsets.get(slotId({ topic, partition })),
        owners.get(slotId({ topic, partition })),
      ];
      const lag = Math.max(0, endOffset - (offset ?? startOffset));
      return offset === null && owner === null ? [] : { topic, partition, offset, endOffset, lag, owner };
    });
    return { ...group, partitions };
  };
  return Promise.all(groups.map(describeOne));
}

/** Headrace's own routes, by which the command line reaches consumer groups. */
export function groupRoutes(app: FastifyInstance, cluster: Cluster): void {
  app.get('/groups', async () => describe(cluster, await cluster.listGroups()));

  app.get<Route<'group'>>('/groups/:group', async ({ params }) => {
    const groups = await cluster.listGroups();
    const [body] = await describe(
      cluster,
      groups.filter(({ id }) => id === params.group),
    );
    if (body) return body;
    throw new RefusedError(
      'not-found',
      `There is no group "${params.group}".${didYouMean(
        params.group,
        groups.map(({ id }) => id),
      )}`,
    );
  });

  app.put<Route<'group'>>('/groups/:group/offsets', async ({ params, body }, reply) => {
    const offsets = listIn(objectIn(body), 'offsets').map((value) => {
      const each = objectIn(value, 'An offset');
      return {
        topic: required(textIn(each, 'topic'), 'topic'),
        partition: required(numberIn(each, 'partition'), 'partition'),
        offset: required(numberIn(each, 'offset'), 'offset'),
      };
    });
    for (const { topic, partition, offset } of offsets) {
      const info = (await cluster.describeTopic(topic)).partitions[partition];
      if (!info || offset < info.startOffset || offset > info.endOffset)
        throw invalid(`${topic}-${partition} has no offset ${offset}.`);
    }
    await cluster.setGroupOffsets(params.group, offsets);
    return reply.code(204).send();
  });
}
