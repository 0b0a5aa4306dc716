import { exec } from 'node:child_process';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { restServer } from '../../../dist/worker/rest/server.js';
import { MAIN } from '../../support/headrace.ts';
import { until } from '../../support/until.ts';
import { startWorker } from '../../support/worker.ts';

/** Runs a finding's commands as a user would paste them. */
export async function paste({ commands }, cwd?: string): Promise<void> {
  for (const line of commands)
    await promisify(exec)(`headrace() { '${process.execPath}' '${MAIN}' "$@"; }; ${line}`, { cwd });
}

export function doctorAt(url: string) {
  const doctor = async (seconds = 0) => (await fetch(`${url}/doctor?seconds=${seconds}`)).json();
  const find = async (check, cause = /./, seconds = 0) =>
    (await doctor(seconds)).findings.find((each) => each.check === check && cause.test(each.cause));
  return {
    doctor,
    finding: (check, cause?, seconds?) =>
      until(`the finding ${check}`, () => find(check, cause, seconds), 60_000),
    cured: (check, cause?) => until(`the end of ${check}`, async () => !(await find(check, cause)), 60_000),
  };
}

export async function watchedWorker(config = {}) {
  const started = await startWorker(config);
  const rest = restServer(started.worker, started.log);
  const url = await rest.listen({ host: '127.0.0.1', port: 0 });
  onTestFinished(() => rest.close());
  return { ...started, url, ...doctorAt(url) };
}

/** Repeats `work` until the test ends. */
export function keep(work): void {
  let isOver = false;
  const done = (async () => {
    while (!isOver) await Promise.all([work(), new Promise((resolve) => setTimeout(resolve, 50))]);
  })();
  onTestFinished(() => ((isOver = true), done));
}

export const capture = (port) => ({
  name: 'changes',
  'connector.class': 'io.debezium.connector.postgresql.PostgresConnector',
  'database.hostname': '127.0.0.1',
  'database.port': String(port),
  'database.user': 'postgres',
  'database.dbname': 'postgres',
  'topic.prefix': 'shop',
});
