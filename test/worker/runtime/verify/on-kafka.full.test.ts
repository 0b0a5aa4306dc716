import { afterAll, expect, it, onTestFinished } from 'vitest';
import { freshPrefix, searchClient } from '../../../e2e/pipeline.ts';
import { sharedKafka } from '../../../servers/kafka.ts';
import { startOpenSearch } from '../../../servers/opensearch.ts';
import { noPostgres, startPostgres } from '../../../servers/postgres.ts';
import { missing } from '../../../servers/programs.ts';
import { workerGroup } from '../../../support/group.ts';
import { headrace } from '../../../support/headrace.ts';
import { until } from '../../../support/until.ts';
import { searchCalls } from './tampering.ts';

const running = process.env.HEADRACE_TEST_OPENSEARCH;
const [kafka, opensearch] = await Promise.all([
  sharedKafka(),
  running ? { url: running } : startOpenSearch(),
]);
afterAll(() => Promise.all([kafka?.stop(), opensearch?.stop?.()]));

it.skipIf(!kafka || noPostgres || missing('OpenSearch', opensearch))(
  'compares an index with its table, rebuilds it from there and measures rates, all on Kafka',
  { timeout: 300_000 },
  async () => {
    const postgres = await startPostgres(['wal_level=logical']);
    onTestFinished(() => postgres.stop());
    await postgres.query(
      'create table items (id int primary key, n int); insert into items select id, id from generate_series(1, 300) id',
    );
    const [call, search, prefix] = [
      searchCalls(opensearch.url),
      searchClient(opensearch.url),
      `${freshPrefix()}db`,
    ];
    const alias = `${prefix}.public.items`;
    await call('PUT', `/${alias}-1`, { aliases: { [alias]: {} } });

    const group = workerGroup(kafka.address, {
      'key.converter': 'JsonConverter',
      'value.converter': 'JsonConverter',
    });
    const [senior, junior] = [await group.start(), await group.start()];
    await senior.call('PUT', `/connectors/${prefix}/config`, {
      ...{
        'connector.class': 'PostgresConnector',
        'database.user': 'postgres',
        'database.dbname': 'postgres',
      },
      ...{ 'database.hostname': '127.0.0.1', 'database.port': postgres.port, 'topic.prefix': prefix },
    });
    await senior.call('PUT', `/connectors/${group.id}/config`, {
      ...{ 'connector.class': 'ElasticsearchSink', 'connection.url': opensearch.url },
      ...{ topics: alias, 'cdc.mode': 'apply' },
    });
    const cli = async (...args) => {
      const { code, stdout, stderr } = await headrace([...args, '--json', '--url', junior.url]);
      expect(stdout, stderr).not.toBe('');
      return { code, ...JSON.parse(stdout) };
    };
    await until(
      'the commit',
      async () =>
        (await junior.get(`/connectors/${group.id}/offsets`)).offsets[0]?.offset.kafka_offset >= 300,
    );
    expect(await cli('verify', group.id, '--source')).toMatchObject({ code: 0, matches: true });

    await call('DELETE', `/${alias}/_doc/7`);
    expect(await cli('verify', group.id, '--source')).toMatchObject({ code: 1, matches: false });
    expect(await cli('rebuild', group.id, '--into', `${alias}-2`, '--source')).toMatchObject({ code: 0 });
    expect(Object.keys(await call('GET', `/_alias/${alias}`))).toEqual([`${alias}-2`]);
    await postgres.query('insert into items values (301, 301)');
    await until('the sink to go on in the new index', async () => (await search.count(`${alias}-2`)) === 301);

    expect(await cli('plan', '--target', '1kB')).toMatchObject({ code: 0, partitions: 1, measured: true });
  },
);
