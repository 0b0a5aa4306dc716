import type { Api } from '../../api.js';
import { addOffsetsToTxn } from './add-offsets-to-txn.js';
import { addPartitionsToTxn } from './add-partitions-to-txn.js';
import { endTxn } from './end-txn.js';
import { initProducerId } from './init-producer-id.js';
import { txnOffsetCommit } from './txn-offset-commit.js';

export const TRANSACTION_APIS: readonly Api[] = [
  initProducerId,
  addPartitionsToTxn,
  addOffsetsToTxn,
  endTxn,
  txnOffsetCommit,
];
