import { DuckDBInstance } from '@duckdb/node-api';

/** Runs SQL in DuckDB, the independent reader of our files. Big integers, decimals and times come back as text. */
export async function duck(sql: string) {
  const instance = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' });
  const connection = await instance.connect();
  try {
    await connection.run("set TimeZone = 'UTC'");
    return (await connection.runAndReadAll(sql)).getRowObjectsJson();
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}
