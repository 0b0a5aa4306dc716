// Confluent's sinks cannot be had, so the test writes what they would have left, and a second worker stands where Connect would.
import fs from 'node:fs';
import { expect, inject, it } from 'vitest';
import { freshPrefix, pipeline, searchClient } from '../../../e2e/pipeline.ts';
import { duck } from '../../../support/duckdb.ts';
import { headrace, runWorker } from '../../../support/headrace.ts';
import { tempDir } from '../../../support/temp-dir.ts';
import { until } from '../../../support/until.ts';

const searchUrl = inject('opensearch');
const upTo = (end, from = 0) => Array.from({ length: end - from }, (_, at) => from + at);

async function send(url, method, body?) {
  const response = await fetch(url, {
    method,
    headers: { 'content-type': 'application/json' },
    body: body && JSON.stringify(body),
  });
  expect(response.status, await response.text()).toBeLessThan(300);
}

it.skipIf(!searchUrl)(
  'moves sinks onto a full index and a full folder, and overwrites and drops nothing',
  async () => {
    const [cwd, prefix, search] = [tempDir(), freshPrefix(), searchClient(searchUrl)];
    const topic = `${prefix}items`;
    const old = await runWorker(['--data-dir', 'old'], { cwd });
    const keyOf = (n) => `k${n % 10}`;
    const produce = (worker, numbers) =>
      worker.cli(['produce', topic, '--key-separator', '='], {
        input: numbers.map((n) => `${keyOf(n)}={"n":${n}}\n`).join(''),
      });
    await produce(old, upTo(50));

    // Offsets 0 to 39 have reached the destinations, under upstream's ids, versions and file names.
    const [byKey, byOffset] = [`${prefix}keyed`, `${prefix}plain`];
    for (const n of upTo(40)) {
      await send(`${searchUrl}/${byKey}/_doc/${keyOf(n)}?version=${n}&version_type=external`, 'PUT', { n });
      await send(`${searchUrl}/${byOffset}/_doc/${encodeURIComponent(`${topic}+0+${n}`)}`, 'PUT', { n });
    }
    const folder = `${cwd}/lake/topics/${topic}/partition=0`;
    const oldFile = `${folder}/${topic}+0+0000000000+0000000039.parquet`;
    fs.mkdirSync(folder, { recursive: true });
    await duck(`copy (select range as n from range(40)) to '${oldFile}'`);
    const oldBytes = fs.readFileSync(oldFile);

    const sinks = pipeline({ searchUrl, dir: cwd, prefix }, { lake: { 'flush.size': 40 } });
    const configs = {
      keyed: { ...sinks.search, 'topic.index.map': `${topic}:${byKey}` },
      plain: { ...sinks.search, 'topic.index.map': `${topic}:${byOffset}`, 'key.ignore': true },
      lake: sinks.lake,
    };
    for (const [name, config] of Object.entries(configs)) {
      await send(`${old.url}/connectors`, 'POST', { name, config, initial_state: 'STOPPED' });
      const offsets = [
        { partition: { kafka_topic: topic, kafka_partition: 0 }, offset: { kafka_offset: 40 } },
      ];
      // The folder must hold nothing of ours, so that sink's offset is set on its group alone.
      if (name === 'lake')
        await old.cli([
          'groups',
          'reset-offsets',
          'connect-lake',
          '--topic',
          topic,
          '--to-offset',
          40,
          '--execute',
        ]);
      else await send(`${old.url}/connectors/${name}/offsets`, 'PATCH', { offsets });
      await send(`${old.url}/connectors/${name}/pause`, 'PUT');
    }

    const refused = await headrace(['import', '--from', old.url], { cwd });
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('--worker-properties') });
    const properties = [
      `bootstrap.servers=${old.kafkaAddress}`,
      'key.converter=StringConverter',
      'value.converter=JsonConverter',
      'value.converter.schemas.enable=false',
    ];
    fs.writeFileSync(`${cwd}/connect.properties`, `\ufeff${properties.join('\r\n')}`);
    const imported = await headrace(
      ['import', '--from', old.url, '--worker-properties', 'connect.properties'],
      { cwd },
    );
    expect(imported.stdout, imported.stderr).toMatch(/^keyed: runs[^]*^lake: runs[^]*^plain: runs/m);

    const ours = await runWorker(
      ['headrace-import/connectors', '--worker-config', 'headrace-import/worker.properties'],
      { cwd },
    );
    const moved = await ours.cli(['cutover', 'lake']);
    expect(moved.stdout, moved.stderr).toMatch(
      /^Now on Headrace: lake, keyed, plain\.\nBrought over 10 records/,
    );
    for (const name of Object.keys(configs)) {
      expect((await old.get(`/connectors/${name}/status`)).connector.state).toBe('STOPPED');
      expect((await ours.get(`/connectors/${name}/status`)).connector.state).toBe('PAUSED');
      await send(`${ours.url}/connectors/${name}/resume`, 'PUT');
    }
    await produce(ours, upTo(80, 50));

    const numbersIn = async (index) =>
      (await search.all(index)).map(({ _source }) => _source.n).sort((a, b) => a - b);
    await until(
      'the documents',
      async () => (await numbersIn(byOffset)).length >= 80 && (await numbersIn(byKey))[0] === 70,
    );
    expect([await numbersIn(byOffset), await numbersIn(byKey)]).toEqual([upTo(80), upTo(80, 70)]);
    await until('the file', () => fs.readdirSync(folder).length === 2);
    expect(fs.readdirSync(folder)[1]).toContain('+0000000040+0000000079');
    expect((await duck(`select n::int n from '${folder}/*.parquet' order by n`)).map(({ n }) => n)).toEqual(
      upTo(80),
    );
    expect(fs.readFileSync(oldFile)).toEqual(oldBytes);

    const back = await ours.cli(['cutover', 'lake', '--rollback']);
    expect(back).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^keyed: .*version[^]*Nothing was changed/),
    });
  },
);
