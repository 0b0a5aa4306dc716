import fs from 'node:fs';
import path from 'node:path';
import { fromMaven } from './maven.ts';
import { freePort, handOver, serverDir, startServer } from './process.ts';

const VERSION = '1.10.0';
const classpath = fromMaven(`iceberg-rest-${VERSION}`, [
  `org.apache.iceberg:iceberg-core:${VERSION}`,
  `org.apache.iceberg:iceberg-core:${VERSION}:tests`,
  'org.eclipse.jetty:jetty-servlet:11.0.26',
]);
export const noIcebergRest = classpath === undefined;

/** Apache Iceberg's REST catalog, with its tables' files in a local folder. */
export async function startIcebergRest() {
  const dir = serverDir('iceberg');
  fs.copyFileSync(
    path.join(import.meta.dirname, 'IcebergRestCatalog.java'),
    path.join(dir, 'IcebergRestCatalog.java'),
  );
  handOver(dir);
  fs.chmodSync(dir, 0o755);
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const jvm = ['-Xmx256m', '-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-cp', classpath];
  const halt = await startServer(
    'java',
    [...jvm, 'IcebergRestCatalog.java', `${port}`, `file://${dir}/warehouse`],
    {
      cwd: dir,
      ready: async () => (await fetch(`${url}/v1/config`)).ok,
    },
  );
  return {
    url,
    dir,
    /** The partition and row count of each file that Iceberg's library would read. `table` may be a metadata file. */
    async plan(table: string, filter: unknown = true): Promise<string[]> {
      const response = await fetch(
        `${url}/plan?${new URLSearchParams({ table, filter: JSON.stringify(filter) })}`,
      );
      const text = await response.text();
      if (!response.ok) throw new Error(text);
      return text.split('\n').filter(Boolean).sort();
    },
    async stop() {
      await halt();
      fs.rmSync(dir, { recursive: true, force: true });
    },
  };
}
