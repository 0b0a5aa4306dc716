import { ERROR_CODES } from '../../../broker/errors.js';
import { defineApi } from '../../api.js';
import { array, int8, int16, int32, string } from '../../codec/index.js';
import { NODE_ID } from '../../context.js';

const [GROUP, TRANSACTION] = [0, 1];

const NOBODY = {
  nodeId: -1,
  host: '',
  port: -1,
  errorCode: ERROR_CODES.INVALID_REQUEST,
  errorMessage: 'Only consumer groups and transactions have a coordinator here.',
};

export const findCoordinator = defineApi({
  key: 10,
  name: 'FindCoordinator',
  versions: [0, 4],
  flexibleFrom: 3,
  request: { key: string.until(3), keyType: int8.since(1), coordinatorKeys: array(string).since(4) },
  response: {
    throttleTimeMs: int32.since(1).default(0),
    errorCode: int16.until(3).default(0),
    errorMessage: string.since(1).until(3).nullable(),
    nodeId: int32.until(3),
    host: string.until(3),
    port: int32.until(3),
    coordinators: array({
      key: string,
      nodeId: int32,
      host: string,
      port: int32,
      errorCode: int16.default(0),
      errorMessage: string.nullable(),
    }).since(4),
  },
  handle({ keyType, coordinatorKeys }, { advertised }) {
    const found = keyType === GROUP || keyType === TRANSACTION ? { nodeId: NODE_ID, ...advertised } : NOBODY;
    return { ...found, coordinators: coordinatorKeys.map((key) => ({ key, ...found })) };
  },
});
