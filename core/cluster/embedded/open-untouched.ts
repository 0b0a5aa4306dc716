import fs from 'node:fs';
import path from 'node:path';
import type { BrokerOptions } from '../../broker/broker.js';
import { TransactionStore } from '../../broker/transactions/store.js';
import { FatalError } from '../../sdk/index.js';
import { EmbeddedCluster } from './embedded-cluster.js';
import { overlayDisk } from './overlay-disk.js';

/**
 * Opens a data directory as a worker would find it, recovered and with no transaction open, and changes none of its
 * files. It holds the directory's lock. The same files always give the same records and offsets. Do not start it.
 */
export async function openUntouched(options: Omit<BrokerOptions, 'disk'>): Promise<EmbeddedCluster> {
  if (!fs.existsSync(path.join(options.dataDir, 'headrace.json')))
    throw new FatalError(
      `${path.resolve(options.dataDir)} is not a Headrace data directory. Name one with --data-dir.`,
    );
  const cluster = await EmbeddedCluster.open({ ...options, disk: overlayDisk() });
  try {
    const { topics, transactions } = cluster.broker;
    for (const [id, { phase }] of (await TransactionStore.load(topics)).states)
      if (phase.kind === 'open') await transactions.claim(id, 1);
    return cluster;
  } catch (error) {
    await cluster.close();
    throw error;
  }
}
