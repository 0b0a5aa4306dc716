import { ERROR_CODES } from '../../../broker/errors.js';
import { defineApi } from '../../api.js';
import { array, boolean, int8, int32, string } from '../../codec/index.js';
import { NODE_ID } from '../../context.js';
import { outcome } from './answer-each.js';

const [BROKERS, CONTROLLERS] = [1, 2];

/** Kafka's value for authorized operations that were not worked out. */
const OPERATIONS_OMITTED = -(2 ** 31);

export const describeCluster = defineApi({
  key: 60,
  name: 'DescribeCluster',
  versions: [0, 1],
  flexibleFrom: 0,
  request: { includeClusterAuthorizedOperations: boolean, endpointType: int8.since(1).default(BROKERS) },
  response: {
    throttleTimeMs: int32.default(0),
    ...outcome,
    endpointType: int8.since(1).default(BROKERS),
    clusterId: string.default(''),
    controllerId: int32.default(-1),
    brokers: array({ brokerId: int32, host: string, port: int32, rack: string.nullable() }).default([]),
    clusterAuthorizedOperations: int32.default(OPERATIONS_OMITTED),
  },
  handle({ endpointType }, { broker, advertised }) {
    if (endpointType !== BROKERS) {
      const { MISMATCHED_ENDPOINT_TYPE, UNSUPPORTED_ENDPOINT_TYPE } = ERROR_CODES;
      const errorCode = endpointType === CONTROLLERS ? MISMATCHED_ENDPOINT_TYPE : UNSUPPORTED_ENDPOINT_TYPE;
      return { errorCode, errorMessage: 'This port is a broker. There is no separate controller.' };
    }
    return {
      clusterId: broker.dataDir.clusterId,
      controllerId: NODE_ID,
      brokers: [{ brokerId: NODE_ID, ...advertised }],
    };
  },
});
