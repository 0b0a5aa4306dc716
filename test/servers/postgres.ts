import { execFile, execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { freePort, handOver, serverDir, startServer, unprivileged } from './process.ts';
import { fromCondaForge, missing, onPath } from './programs.ts';

function findBinDir(): string | undefined {
  const debian = '/usr/lib/postgresql';
  const installed = [
    onPath('postgres'),
    ...(fs.existsSync(debian)
      ? fs.readdirSync(debian).map((version) => `${debian}/${version}/bin/postgres`)
      : []),
  ].find((file) => file && fs.existsSync(file));
  if (installed) return path.dirname(fs.realpathSync(installed));
  return postgres18();
}

function condaBinDir(name: string, packages: string[]): string | undefined {
  const prefix = fromCondaForge(name, packages);
  return prefix && path.join(prefix, 'bin');
}

/** Other builds, for `startPostgres`. Each is fetched when it is first asked for. */
export const postgres18 = () => condaBinDir('postgresql-18', ['postgresql=18']);
export const postgresWithExtensions = () => condaBinDir('postgis-pgvector', ['postgis', 'pgvector']);

const defaultBinDir = findBinDir();

/** For `describe.skipIf`. */
export const noPostgres = missing('PostgreSQL', defaultBinDir);

/** A fresh server. The superuser `postgres` needs no password; any other role logs in by SCRAM. */
export async function startPostgres(settings: string[] = [], binDir = defaultBinDir) {
  const dir = serverDir('postgres');
  handOver(dir);
  const initdb = ['-D', dir, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--locale=C', '--no-sync'];
  execFileSync(path.join(binDir, 'initdb'), initdb, { ...unprivileged, cwd: dir });
  fs.writeFileSync(
    path.join(dir, 'pg_hba.conf'),
    'host all,replication postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n',
  );

  return serve(dir, settings, binDir);
}

async function serve(dir: string, settings: string[], binDir: string) {
  const port = await freePort();
  const url = (database = 'postgres') => `postgres://postgres@127.0.0.1:${port}/${database}`;
  const query = async (sql, values?, database?) => {
    const client = new pg.Client(url(database));
    await client.connect();
    try {
      return (await client.query(sql, values)).rows;
    } finally {
      await client.end();
    }
  };
  const flags = ['listen_addresses=127.0.0.1', 'unix_socket_directories=', 'fsync=off', ...settings];
  const launch = () =>
    startServer(
      path.join(binDir, 'postgres'),
      ['-D', dir, '-p', port, ...flags.flatMap((flag) => ['-c', flag])],
      {
        cwd: dir,
        stopSignal: 'SIGINT',
        ready: () => query('select 1'),
      },
    );

  let halt = await launch();
  return {
    port,
    dir,
    url,
    query,
    psql: path.join(binDir, 'psql'),
    binDir,
    /** A standby that follows this server through a physical slot of that name. `select pg_promote()` promotes it. */
    async standby(slot: string, own: string[] = []) {
      const copy = serverDir('standby');
      handOver(copy);
      fs.chmodSync(copy, 0o700);
      const backup = ['-D', copy, '-d', url(), '-R', '-C', '-S', slot, '-c', 'fast', '--no-sync'];
      await promisify(execFile)(path.join(binDir, 'pg_basebackup'), backup, { ...unprivileged, cwd: copy });
      return serve(copy, [...settings, ...own], binDir);
    },
    jdbcUrl: (database = 'postgres') => `jdbc:postgresql://127.0.0.1:${port}/${database}?user=postgres`,
    /** Shuts the server down and keeps its data, until `resume`. */
    halt: () => halt(),
    resume: async () => void (halt = await launch()),
    async stop() {
      await halt();
      fs.rmSync(dir, { recursive: true, force: true });
    },
  };
}
