import { duration, integer } from '../../sdk/index.js';

const INT32_MAX = 2 ** 31 - 1;

/** What the coordinator allows. Where Kafka has the key, the default is Kafka's. */
export const groupSettings = {
  'group.initial.rebalance.delay.ms': duration({
    default: 3_000,
    help: 'How long a new group waits for more members.',
  }),
  'group.min.session.timeout.ms': duration({
    default: 6_000,
    help: 'The shortest session time-out that a consumer may ask for.',
  }),
  'group.max.session.timeout.ms': duration({
    default: 1_800_000,
    max: INT32_MAX,
    help: 'The longest session time-out that a consumer may ask for.',
  }),
  'group.max.size': integer({
    default: INT32_MAX,
    min: 1,
    help: 'The most members that one group may have.',
  }),
  'group.max.count': integer({
    default: 100_000,
    min: 1,
    help: 'The most groups that may have members, and the most that may have offsets.',
  }),
  'group.members.max.bytes': integer({
    default: 64 * 2 ** 20,
    min: 1,
    help: 'Memory for the members of all groups, with their subscriptions and assignments.',
  }),
  'group.offsets.max.bytes': integer({
    default: 256 * 2 ** 20,
    min: 1,
    help: 'Memory for the committed offsets of all groups, with their metadata.',
  }),
  'offset.metadata.max.bytes': integer({
    default: 4096,
    min: 0,
    help: 'The longest metadata that a committed offset may carry.',
  }),
};
