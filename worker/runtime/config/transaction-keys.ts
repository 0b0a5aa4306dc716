import { duration } from '../../../core/sdk/index.js';

/** The keys of a producer that bear on its transactions. */
export const TRANSACTION_KEYS = {
  'transaction.timeout.ms': duration({
    optional: true,
    min: 1,
    max: 2 ** 31 - 1,
    help: "On Kafka, how long a source's transaction may stay open. Left out, a minute more than any interval between commits. The embedded broker allows transaction.max.timeout.ms.",
  }),
};
