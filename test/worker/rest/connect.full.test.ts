import fs from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { connectClasspath, startConnect } from '../../servers/connect.ts';
import { startKafka } from '../../servers/kafka.ts';
import { fromMaven } from '../../servers/maven.ts';
import { runWorker } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';
import { script } from './connect-script.ts';

/** Connect serves its logger routes only where Log4j is present. */
const log4j = fromMaven('log4j-2.24.3', ['org.apache.logging.log4j:log4j-core:2.24.3']);
const SMALL_JVM = ['-Xmx512m', '-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC'];

/** Fields that name the worker or its release, or tell the time. */
const PARTICULAR = ['worker_id', 'version', 'commit', 'kafka_cluster_id', 'trace'];
/** What Headrace adds to a task's status, and to the file source's offset. */
const ADDED = [
  'records',
  'lastProgress',
  'retrying',
  'partitions',
  'standby',
  'lines',
  'fingerprint',
  'file_id',
  'modified',
];

/** The boot class path takes no wildcard. */
function jarsIn(classpath: string): string {
  const folder = path.dirname(classpath);
  return fs
    .readdirSync(folder)
    .filter((name) => name.endsWith('.jar'))
    .map((name) => path.join(folder, name))
    .join(path.delimiter);
}

function normalised(text: string, dir: string) {
  if (text === '') return '';
  return JSON.parse(text.replaceAll(dir, '<dir>'), (key, value) => {
    if (ADDED.includes(key)) return undefined;
    return PARTICULAR.includes(key) || (key === 'last_modified' && value !== null) ? typeof value : value;
  });
}

/** Runs the script, and returns each answer under a label. */
async function transcript(url: string, statusOfStumbles: number) {
  const dir = tempDir();
  fs.chmodSync(dir, 0o777);
  const answers = [];
  const ask = async (method, route, body?) => {
    const response = await fetch(url + route, {
      method,
      headers: { 'content-type': 'application/json' },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    const location = response.headers.get('location')?.replace(url, '');
    return { status: response.status, location, body: normalised(await response.text(), dir) };
  };
  const note = (method, route, answer, view = (body) => body) =>
    void answers.push({ call: `${method} ${route}`, ...answer, body: view(answer.body) });
  await script({
    dir,
    send: async (method, route, body, view) => note(method, route, await ask(method, route, body), view),
    async stumble(method, route, body) {
      const answer = await ask(method, route, body);
      expect
        .soft([route, answer.status, answer.body.error_code])
        .toEqual([route, statusOfStumbles, statusOfStumbles]);
    },
    async settle(route, pick, wanted) {
      let answer;
      const isSettled = async () => {
        answer = await ask('GET', route);
        return answer.status === 200 && isDeepStrictEqual(pick(answer.body), wanted);
      };
      await until(route, isSettled).catch(() =>
        expect.soft(answer.body, `${url}${route}`).toBe(`a body that shows ${JSON.stringify(wanted)}`),
      );
      note('GET', route, answer);
    },
  });
  return answers;
}

it.skipIf(!connectClasspath || !log4j)(
  'answers a script of calls as Kafka Connect does',
  async () => {
    const ours = await transcript((await runWorker([], { cwd: tempDir() })).url, 400);
    const kafka = await startKafka({}, '512m');
    onTestFinished(() => kafka.stop());
    const connect = await startConnect(kafka.address, {}, [
      ...SMALL_JVM,
      `-Xbootclasspath/a:${jarsIn(log4j)}`,
    ]);
    onTestFinished(() => connect.stop());
    const theirs = await transcript(connect.url, 500);
    expect(ours).toEqual(theirs);
  },
  400_000,
);
