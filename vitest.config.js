import { defineConfig } from 'vitest/config';

// OpenSearch takes half a minute to start, so the suites that need it share one.
const search = ['test/**/*.search.test.ts'];
const full = ['test/**/*.full.test.ts'];
const limits = { testTimeout: 120_000, hookTimeout: 600_000 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { ...limits, name: 'main', include: ['test/**/*.test.ts'], exclude: [...search, ...full] } },
      {
        test: {
          ...limits,
          name: 'search',
          include: search,
          globalSetup: 'test/servers/shared-opensearch.ts',
        },
      },
      { test: { ...limits, name: 'full', include: full } },
      {
        test: {
          name: 'bench',
          include: ['test/bench/index.ts'],
          testTimeout: 0,
          hookTimeout: 0,
          disableConsoleIntercept: true,
        },
      },
    ],
  },
});
