import { afterAll, beforeAll } from 'vitest';
import { startMysql } from '../../servers/mysql.ts';
import { ddlSuite } from './ddl.suite.ts';
import { makeCertificates, serverSuite } from './server.suite.ts';
import { snapshotSuite } from './snapshot.suite.ts';
import { streamSuite } from './stream.suite.ts';
import { typesSuite } from './types.suite.ts';

/** Every suite on one server, since a server is slow to start. */
export function allSuites(flavour: 'mysql' | 'mariadb') {
  const isMariadb = flavour === 'mariadb';
  const flags = [
    '--default-time-zone=+03:00',
    ...(isMariadb ? [] : ['--gtid-mode=ON', '--enforce-gtid-consistency=ON']),
  ];
  let server;
  let certificates;
  beforeAll(async () => {
    certificates = makeCertificates();
    server = await startMysql(flavour, [...flags, ...certificates.flags]);
  });
  afterAll(async () => {
    await server?.stop();
    certificates?.remove();
  });
  for (const suite of [snapshotSuite, typesSuite, streamSuite, ddlSuite]) suite(() => server, isMariadb);
  serverSuite(
    () => server,
    isMariadb,
    () => certificates,
    flags,
  );
}
