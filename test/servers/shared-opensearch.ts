import { startOpenSearch } from './opensearch.ts';
import { missing } from './programs.ts';

/**
 * Global setup for `*.search.test.ts`, which read the address with `inject('opensearch')` and skip when it is empty.
 * HEADRACE_TEST_OPENSEARCH names a running server to use instead, which saves the wait while developing.
 */
export default async function setup(project) {
  const running = process.env.HEADRACE_TEST_OPENSEARCH;
  const server = running ? { url: running } : await startOpenSearch();
  project.provide(
    'opensearch',
    missing('OpenSearch (installed through micromamba)', server) ? '' : server.url,
  );
  return server?.stop;
}
