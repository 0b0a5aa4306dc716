import fs from 'node:fs';
import path from 'node:path';
import { freePort, handOver, serverDir, startServer } from './process.ts';
import { fromCondaForge } from './programs.ts';

/** A fresh single node, or undefined where OpenSearch cannot be had. */
export async function startOpenSearch(heap = '512m', { version = '2.19', jvmFlags = '' } = {}) {
  const prefix = fromCondaForge(`opensearch-${version}`, [`opensearch=${version}`, 'openjdk=21']);
  if (!prefix) return undefined;
  const home = path.join(prefix, 'libexec/opensearch');
  fs.mkdirSync(path.join(home, 'plugins'), { recursive: true });

  const dir = serverDir('opensearch');
  const [config, data, logs, tmp] = ['config', 'data', 'logs', 'tmp'].map((name) => path.join(dir, name));
  for (const folder of [data, logs, tmp]) fs.mkdirSync(folder);
  fs.cpSync(path.join(home, 'config'), config, { recursive: true });
  // The stock options write logs and dumps under the installation, which the server's user cannot change.
  const jvmOptions = path.join(config, 'jvm.options');
  const lines = fs.readFileSync(jvmOptions, 'utf8').split('\n');
  fs.writeFileSync(jvmOptions, lines.filter((line) => !/logs\/|HeapDump/.test(line)).join('\n'));
  handOver(dir);

  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const settings = {
    'discovery.type': 'single-node',
    'network.host': '127.0.0.1',
    'http.port': port,
    'transport.port': await freePort(),
    'path.data': data,
    'path.logs': logs,
    'cluster.routing.allocation.disk.threshold_enabled': false,
  };
  const flags = Object.entries(settings).map(([key, value]) => `-E${key}=${value}`);
  const launch = () =>
    startServer(path.join(home, 'bin/opensearch'), flags, {
      cwd: dir,
      env: {
        PATH: process.env.PATH,
        OPENSEARCH_JAVA_HOME: path.join(prefix, 'lib/jvm'),
        OPENSEARCH_PATH_CONF: config,
        OPENSEARCH_TMPDIR: tmp,
        OPENSEARCH_JAVA_OPTS: `-Xms${heap} -Xmx${heap} ${jvmFlags}`,
      },
      ready: async () => (await fetch(`${url}/_cluster/health?wait_for_status=yellow`)).ok,
    });
  let halt = await launch();
  return {
    url,
    get pid() {
      return halt.pid;
    },
    /** Kills it, and starts it again on the same data and port. */
    async restart() {
      await halt();
      halt = await launch();
    },
    async stop() {
      await halt();
      fs.rmSync(dir, { recursive: true, force: true });
    },
  };
}
