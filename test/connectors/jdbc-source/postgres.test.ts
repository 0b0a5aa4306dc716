import { describe } from 'vitest';
import { noPostgres } from '../../servers/postgres.ts';
import { postgresDatabase } from './databases.ts';
import { guardsLikeEveryServer, pollsLikeEveryDatabase } from './every-database.ts';

describe.skipIf(noPostgres)('JDBC source on Postgres', () => {
  const db = postgresDatabase();
  pollsLikeEveryDatabase(db);
  guardsLikeEveryServer(db);
});
