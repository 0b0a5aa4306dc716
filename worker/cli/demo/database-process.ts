// The entry point of the demo's database. PGlite takes hundreds of megabytes, so it gets a process of its own.
import { PGlite } from '@electric-sql/pglite';
import { PGLiteSocketServer } from '@electric-sql/pglite-socket';

// Ctrl-C reaches this process too, but the worker needs the database until it has stopped.
process.on('SIGINT', () => {}).on('disconnect', () => process.exit());

const server = new PGLiteSocketServer({
  db: await PGlite.create(),
  host: '127.0.0.1',
  port: 0,
  maxConnections: 20,
});
await server.start();
process.send?.(server.getServerConn());
