import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { RawConfig } from '../../../core/sdk/index.js';

export const ORDERS_TOPIC = 'shop.orders';

export interface DemoFiles {
  readonly dir: string;
  readonly dataDir: string;
  /** The connectors that the demo starts with. */
  readonly connectors: string;
  /** One more, for the user to add. */
  readonly extraConnector: string;
  readonly ordersLake: string;
  readonly ordersText: string;
}

/** Writes the demo's configs into a fresh folder, where the user can read and copy them. */
export function writeDemoFiles(databaseUrl: string): DemoFiles {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'headrace-demo-'));
  const within = (...names: string[]): string => path.join(dir, ...names);
  const write = (folder: string, name: string, config: RawConfig): string => {
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(path.join(folder, `${name}.json`), `${JSON.stringify({ name, config }, null, 2)}\n`);
    return path.join(folder, `${name}.json`);
  };

  write(within('connectors'), 'shop-source', {
    'connector.class': 'io.confluent.connect.jdbc.JdbcSourceConnector',
    'connection.url': databaseUrl,
    mode: 'incrementing',
    'table.whitelist': 'orders,products',
    'topic.prefix': 'shop.',
    'key.mode': 'primary_key',
    'poll.interval.ms': '500',
  });
  write(within('connectors'), 'shop-lake', {
    'connector.class': 'ParquetSink',
    'topics.regex': 'shop\\..*',
    'store.url': pathToFileURL(within('lake')).href,
    'rotate.interval.ms': '3000',
  });
  const ordersText = within('orders.txt');
  const extraConnector = write(dir, 'orders-to-text', {
    'connector.class': 'FileStreamSink',
    topics: ORDERS_TOPIC,
    file: ordersText,
  });
  return {
    dir,
    dataDir: within('data'),
    connectors: within('connectors'),
    extraConnector,
    ordersLake: within('lake', 'topics', ORDERS_TOPIC),
    ordersText,
  };
}
