/** The broker's rules that the worker checks configs against before anything starts. */
export { brokerConfig, topicDefaultsConfig } from '../../broker/broker-config.js';
export { topicConfigProblems } from '../../broker/topic-config.js';
export { isInternalTopic, MAX_PARTITIONS, topicNameProblem } from '../../broker/topic-rules.js';
export { requiresLogin, wireConfig } from '../../wire/config.js';
