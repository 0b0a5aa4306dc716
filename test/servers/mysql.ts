import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import mysql from 'mysql2/promise';
import { freePort, handOver, serverDir, startServer, unprivileged } from './process.ts';
import { fromCondaForge, missing, onPath } from './programs.ts';

const mysqlPrefix = fromCondaForge('mysql-8.4', ['mysql-server=8.4', 'mysql-client=8.4']);
const mariadbd = [onPath('mariadbd'), '/usr/sbin/mariadbd'].find((file) => file && fs.existsSync(file));

/** For `describe.skipIf`. */
export const noMysql = missing('MySQL', mysqlPrefix);
export const noMariadb = missing('MariaDB', mariadbd);

const FLAVOURS = {
  mysql: () => ({
    server: path.join(mysqlPrefix, 'bin/mysqld'),
    install: [path.join(mysqlPrefix, 'bin/mysqld'), '--initialize-insecure'],
    flags: ['--mysqlx=OFF', '--performance-schema=OFF'],
  }),
  mariadb: () => ({
    server: mariadbd,
    install: ['mariadb-install-db', '--auth-root-authentication-method=normal', '--skip-test-db'],
    flags: ['--binlog-format=ROW'],
  }),
};

/** A fresh server with a binlog. `root` needs no password. `query` takes several statements, and gives exact text. */
export async function startMysql(flavour: 'mysql' | 'mariadb' = 'mysql', flags: string[] = []) {
  const { server, install, flags: own } = FLAVOURS[flavour]();
  const dir = serverDir(flavour);
  const port = await freePort();
  handOver(dir);
  // A server that starts deletes the temporary tables in its tmpdir, whoever made them.
  const shared = ['--no-defaults', `--datadir=${dir}/data`, `--tmpdir=${dir}`];
  execFileSync(install[0], [...shared, ...install.slice(1)], { ...unprivileged, cwd: dir, stdio: 'pipe' });

  const connect = (options = {}) =>
    mysql.createConnection({
      ...{ host: '127.0.0.1', port, user: 'root', multipleStatements: true },
      ...{ dateStrings: true, jsonStrings: true, supportBigNumbers: true, ...options },
    });
  const query = async (sql, values?) => {
    const connection = await connect();
    try {
      return (await connection.query(sql, values))[0];
    } finally {
      connection.destroy();
    }
  };
  const fixed = [
    ...[`--socket=${dir}/socket`, '--bind-address=127.0.0.1', `--port=${port}`, '--server-id=1'],
    ...[
      '--log-bin=binlog',
      '--character-set-server=utf8mb4',
      '--innodb-flush-log-at-trx-commit=2',
      '--sync-binlog=0',
    ],
  ];
  const launch = (extra) =>
    startServer(server, [...shared, ...fixed, ...own, ...extra], {
      cwd: dir,
      stopSignal: 'SIGTERM',
      ready: () => query('select 1'),
    });

  let halt = await launch(flags);
  return {
    port,
    dir,
    connect,
    query,
    /** Shuts the server down and keeps its data, until `resume`. */
    halt: () => halt(),
    resume: async (extra = flags) => void (halt = await launch(extra)),
    async stop() {
      await halt();
      fs.rmSync(dir, { recursive: true, force: true });
    },
  };
}
