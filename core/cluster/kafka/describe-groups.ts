import type { GroupInfo } from '../cluster.js';
import { groupInfo } from '../group-info.js';
import { describeGroups, listGroups } from './apis.js';
import type { Node } from './brokers.js';
import type { Client } from './client.js';
import { check, errorOf, isKafkaError } from './errors.js';

/** A broker lists the groups that it coordinates. Of those on Kafka 4's newer protocols, only the state is known. */
async function groupsAt({ brokers }: Client, node: Node): Promise<GroupInfo[]> {
  const listed = await brokers.call(node, listGroups, { statesFilter: [], typesFilter: [] });
  check(listed, 'list its groups');
  const classic = listed.groups.filter(({ type }) => type.toLowerCase() === 'classic').map(({ id }) => id);
  const request = { groups: classic, includeAuthorizedOperations: false };
  const { groups } = classic.length > 0 ? await brokers.call(node, describeGroups, request) : { groups: [] };
  const described = new Map(groups.map((group) => [group.id, group]));
  return listed.groups.map(({ id, state, protocolType }) => {
    const group = described.get(id);
    const error = group && errorOf(group, `describe group "${id}"`);
    if (error && !isKafkaError(error, 'GROUP_AUTHORIZATION_FAILED', 'GROUP_ID_NOT_FOUND')) throw error;
    return group && !error ? groupInfo(group) : { id, state, protocolType, members: [] };
  });
}

export async function describeAllGroups(client: Client): Promise<GroupInfo[]> {
  await client.metadata.refresh([]);
  const found = await Promise.all(client.brokers.nodes.map((node) => groupsAt(client, node)));
  return found.flat().sort((a, b) => (a.id < b.id ? -1 : 1));
}
