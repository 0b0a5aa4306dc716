import path from 'node:path';
import { unescape } from 'node:querystring';
import { pathToFileURL } from 'node:url';
import { FatalError, messageOf, type RawConfig } from '../../core/sdk/index.js';
import { parseDatabaseUrl } from '../sql/url.js';
import { parseStoreUrl } from '../storage/store-url.js';
import { connectionKeys, type Vault } from './vault.js';

export interface Flow {
  readonly name: string;
  /** Whether the topics hold change events, or rows. */
  readonly hasChanges: boolean;
  /** Whether two schemas have a table of one name. */
  readonly namesCollide: boolean;
}

export interface Destination {
  readonly kind: 'search' | 'lake' | 'copy';
  sink(flow: Flow): RawConfig;
}

/** Errors never quote the URL. */
export function destinationAt(url: string, vault: Vault): Destination {
  try {
    if (/^https?:/i.test(url)) return search(new URL(url), vault);
    if (/^(jdbc|postgres(ql)?|mysql|mariadb|sqlite):/i.test(url)) return database(url, vault);
    return lake(/^[a-z][a-z\d+.-]+:/i.test(url) ? url : pathToFileURL(path.resolve(url)).href);
  } catch (error) {
    throw new FatalError(
      `The destination ${error instanceof TypeError ? 'is not a URL.' : messageOf(error)}`,
    );
  }
}

function search(url: URL, vault: Vault): Destination {
  const login = url.username !== '' && {
    'connection.username': unescape(url.username),
    'connection.password': vault.reference('DESTINATION_PASSWORD', "the search server's password"),
  };
  return {
    kind: 'search',
    sink: ({ hasChanges }) => ({
      'connector.class': 'io.confluent.connect.elasticsearch.ElasticsearchSinkConnector',
      'connection.url': (url.origin + url.pathname).replace(/\/$/, ''),
      ...login,
      ...(hasChanges && { 'cdc.mode': 'apply' }),
    }),
  };
}

function lake(url: string): Destination {
  parseStoreUrl(url);
  return {
    kind: 'lake',
    sink: ({ hasChanges }) => ({
      'connector.class': 'ParquetSink',
      'store.url': url,
      'rotate.interval.ms': '600000',
      ...(hasChanges && { 'cdc.mode': 'apply' }),
    }),
  };
}

function database(url: string, vault: Vault): Destination {
  parseDatabaseUrl(url);
  const connection = connectionKeys(url, 'destination', vault);
  return {
    kind: 'copy',
    sink: ({ name, hasChanges, namesCollide }) => ({
      'connector.class': 'io.confluent.connect.jdbc.JdbcSinkConnector',
      ...connection,
      'insert.mode': 'upsert',
      'pk.mode': 'record_key',
      'auto.create': 'true',
      'auto.evolve': 'true',
      ...(hasChanges && { 'delete.enabled': 'true' }),
      transforms: 'table',
      'transforms.table.type': 'org.apache.kafka.connect.transforms.RegexRouter',
      'transforms.table.regex': `${name}\\.(?:([^.]+)\\.)?(.+)`,
      'transforms.table.replacement': namesCollide ? '$1_$2' : '$2',
    }),
  };
}
