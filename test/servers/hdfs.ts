import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { fromMaven } from './maven.ts';
import { freePort, handOver, serverDir, startServer } from './process.ts';

const HADOOP_VERSION = '3.4.2';
const classpath = fromMaven(
  `hadoop-${HADOOP_VERSION}`,
  ['common', 'hdfs', 'hdfs-client'].map((name) => `org.apache.hadoop:hadoop-${name}:${HADOOP_VERSION}`),
);
export const noHdfs = classpath === undefined;

const USER = 'hdfs';

/** A real name node and data node in one JVM, on free loopback ports, with permissions enforced. */
export async function startHdfs() {
  const dir = serverDir('hdfs');
  const address = async () => `127.0.0.1:${await freePort()}`;
  const [rpc, http] = [await address(), await address()];
  const settings = {
    'fs.defaultFS': `hdfs://${rpc}`,
    'hadoop.tmp.dir': dir,
    'dfs.replication': 1,
    'dfs.namenode.http-address': http,
    'dfs.namenode.safemode.extension': 0,
    'dfs.namenode.handler.count': 4,
    'dfs.namenode.redundancy.considerLoad': false,
    'dfs.blocksize': 2 ** 23,
    'dfs.datanode.hostname': '127.0.0.1',
    'dfs.datanode.address': await address(),
    'dfs.datanode.http.address': await address(),
    'dfs.datanode.ipc.address': await address(),
    'dfs.ls.limit': 20,
  };
  fs.copyFileSync(
    path.join(import.meta.dirname, 'SingleNodeHdfs.java'),
    path.join(dir, 'SingleNodeHdfs.java'),
  );
  // The servers insist on folders for their web pages, which are not in the jars.
  for (const name of ['hdfs', 'datanode', 'static'])
    fs.mkdirSync(path.join(dir, 'webapps', name), { recursive: true });
  handOver(dir);

  const url = `http://${http}`;
  async function call(method: string, file: string, op: string) {
    const encoded = file.split('/').map(encodeURIComponent).join('/');
    const response = await fetch(`${url}/webhdfs/v1${encoded}?op=${op}&user.name=${USER}`, { method });
    if (!response.ok) throw new Error(`${op} ${file}: ${response.status} ${await response.text()}`);
    return response;
  }

  /** A new folder, with the connector settings that reach it and a reader that is not the product's. */
  async function folder() {
    const root = `/lake-${randomUUID()}`;
    await call('PUT', root, 'MKDIRS');
    async function keys(under = ''): Promise<string[]> {
      const { FileStatuses } = await (await call('GET', `${root}/${under}`, 'LISTSTATUS')).json();
      const found = [];
      for (const { type, pathSuffix } of FileStatuses.FileStatus) {
        found.push(...(type === 'FILE' ? [under + pathSuffix] : await keys(`${under}${pathSuffix}/`)));
      }
      return found;
    }
    const read = async (key: string) =>
      Buffer.from(await (await call('GET', `${root}/${key}`, 'OPEN')).arrayBuffer());
    const config = { 'store.url': `hdfs://${rpc}${root}`, 'webhdfs.url': url, 'hdfs.user': USER };
    return { name: root, config, keys, read };
  }

  const jvm = [
    '-Xmx512m',
    '-XX:TieredStopAtLevel=1',
    '-XX:+UseSerialGC',
    '--add-opens=java.base/java.lang=ALL-UNNAMED',
    `-DHADOOP_USER_NAME=${USER}`,
  ];
  const pairs = Object.entries(settings).map(([key, value]) => `${key}=${value}`);
  const halt = await startServer(
    'java',
    [...jvm, '-cp', `${dir}:${classpath}`, 'SingleNodeHdfs.java', ...pairs],
    {
      cwd: dir,
      ready: async () =>
        (await (await fetch(`${url}/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState`)).json()).beans[0]
          .NumLiveDataNodes > 0 && call('PUT', '/ready', 'MKDIRS'),
    },
  );
  return {
    url,
    folder,
    async stop() {
      await halt();
      fs.rmSync(dir, { recursive: true, force: true });
    },
  };
}
