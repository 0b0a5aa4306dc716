import { parentPort } from 'node:worker_threads';
import { type Examination, examine } from './examine.js';

parentPort?.on('message', (examination: Examination) => {
  void examine(examination).then((outcome) => parentPort?.postMessage(outcome));
});
