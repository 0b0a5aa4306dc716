import type { FastifyInstance } from 'fastify';
import type { Backend } from '../../core/cluster/backend.js';
import { execute, generate, verify } from '../../core/cluster/reassign/steps.js';
import type { Placement, Replication } from '../../core/cluster/replication.js';
import { getField, type Struct } from '../../core/sdk/index.js';
import {
  invalid,
  isTrue,
  listIn,
  numberIn,
  objectIn,
  required,
  type Route,
  textIn,
  wholeNumber,
} from './request.js';

const MAX_PLAN_BYTES = 16 * 2 ** 20;

/** A plan, in the format of Kafka's kafka-reassign-partitions.sh. */
export interface PlanBody {
  readonly version: 1;
  readonly partitions: readonly Placement[];
}

function bodyOf(partitions: readonly Placement[]): PlanBody {
  return { version: 1, partitions };
}

function brokersIn(struct: Struct, field: string): number[] {
  return listIn(struct, field).map((id) => {
    if (typeof id === 'number' && Number.isInteger(id) && id >= 0 && id < 2 ** 31) return id;
    throw invalid(`"${field}" must be a list of broker ids.`);
  });
}

function planIn(body: Route['Body']): Placement[] {
  const plan = objectIn(body, 'A plan');
  if ((numberIn(plan, 'version') ?? 1) !== 1) throw invalid('A plan\'s "version" must be 1.');
  return listIn(plan, 'partitions').map((each) => {
    const entry = objectIn(each, 'Each of "partitions"');
    if (listIn(entry, 'log_dirs').some((dir) => dir !== 'any'))
      throw invalid(
        '"log_dirs" must be "any". To move a replica between a broker\'s disks, use kafka-reassign-partitions.sh.',
      );
    return {
      topic: required(textIn(entry, 'topic'), 'topic'),
      partition: required(numberIn(entry, 'partition'), 'partition'),
      replicas: brokersIn(entry, 'replicas'),
    };
  });
}

/** Headrace's own routes, by which the command line moves replicas between a Kafka cluster's brokers. */
export function reassignRoutes(app: FastifyInstance, cluster: Backend): void {
  const replication = (): Replication => {
    if (cluster.replication) return cluster.replication;
    throw invalid(
      'The embedded broker is one node, so it has no replicas to move. That takes a Kafka cluster.',
    );
  };

  app.post<Route>('/reassignments/generate', async ({ body }) => {
    const request = objectIn(body);
    const topics = listIn(request, 'topics').map((name) =>
      required(textIn({ topics: name }, 'topics'), 'topics'),
    );
    const replicationFactor = numberIn(request, 'replicationFactor');
    if (topics.length === 0) throw invalid('"topics" must name a topic.');
    if (replicationFactor !== undefined && replicationFactor < 1)
      throw invalid('The replication factor must be at least 1.');
    const brokers = getField(request, 'brokers') ? brokersIn(request, 'brokers') : undefined;
    const { current, proposed } = await generate(replication(), { topics, brokers, replicationFactor });
    return { current: bodyOf(current), proposed: bodyOf(proposed) };
  });

  app.post<Route>('/reassignments/execute', { bodyLimit: MAX_PLAN_BYTES }, async ({ body, query }) => {
    const throttle = query.throttle === undefined ? undefined : wholeNumber(query.throttle, 'The throttle');
    if (throttle === 0) throw invalid('A throttle of 0 would never let the replicas be copied.');
    return bodyOf(
      await execute(replication(), planIn(body), { throttle, additional: isTrue(query.additional) }),
    );
  });

  app.post<Route>('/reassignments/verify', { bodyLimit: MAX_PLAN_BYTES }, async ({ body, query }) =>
    verify(replication(), planIn(body), isTrue(query.preserveThrottles)),
  );
}
