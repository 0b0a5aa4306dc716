// The benchmark. It runs under vitest for the test servers' sake; `npm run bench -- -t rates` picks one part.
import { it } from 'vitest';
import { benchCapture, benchLargeTransaction } from './capture.ts';
import { benchConsoleCost } from './console-cost.ts';
import { benchFiles } from './files.ts';
import { benchKafkaPort } from './kafka-port.ts';
import { benchOnKafka } from './on-kafka.ts';
import { benchParquet } from './parquet.ts';
import { benchMemory, benchRates } from './pipeline.ts';
import { benchSearch } from './search.ts';
import { benchSql, benchSqlMemory } from './sql.ts';
import { benchTakeover } from './takeover.ts';

it('rates', benchRates);
it('memory', benchMemory);
it('kafka port', benchKafkaPort);
it('on kafka', benchOnKafka);
it('change capture', benchCapture);
it('one large transaction', benchLargeTransaction);
it('file tail', benchFiles);
it('search speed', benchSearch);
it('sql speed', benchSql);
it('parquet speed', benchParquet);
it('sql growth', benchSqlMemory);
it('console cost', benchConsoleCost);
it('takeover', benchTakeover);
