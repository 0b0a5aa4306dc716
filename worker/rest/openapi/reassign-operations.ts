import type { Operations } from './operation.js';
import { flag, int, listOf, object, oneOf, text } from './schemas.js';

const placement = { topic: text, partition: int, replicas: listOf(int) };
const plan = object({ partitions: listOf(object(placement)) }, { version: int });

export const REASSIGN_OPERATIONS: Operations = {
  'POST /reassignments/generate': {
    id: 'generateReassignment',
    summary: "Work out a plan that spreads topics over a Kafka cluster's brokers",
    body: object({ topics: listOf(text) }, { brokers: listOf(int), replicationFactor: int }),
    answers: { 200: object({ current: plan, proposed: plan }) },
  },
  'POST /reassignments/execute': {
    id: 'executeReassignment',
    summary: 'Begin to carry out a plan, and answer with the plan that undoes it',
    query: { throttle: int, additional: flag },
    body: plan,
    answers: { 200: plan },
  },
  'POST /reassignments/verify': {
    id: 'verifyReassignment',
    summary: 'How far a plan is; its throttle is removed once nothing moves',
    query: { preserveThrottles: flag },
    body: plan,
    answers: {
      200: object({
        partitions: listOf(object({ ...placement, state: oneOf('done', 'moving', 'differs') })),
        throttleRemoved: flag,
      }),
    },
  },
};
