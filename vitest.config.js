import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

// OpenSearch takes half a minute to start, so the suites that need it share one.
const search = ['test/**/*.search.test.ts'];
const full = ['test/**/*.full.test.ts'];
const limits = { testTimeout: 120_000, hookTimeout: 600_000 };
/** A full collection in the process that watches takes both cores, and would be most of either side's slowest changes. */
const quietHeap = ['--no-memory-reducer', '--heap-growing-percent=400'];

/** The kill tests take minutes, and would otherwise run last with the other worker idle. */
class KillTestsFirst extends BaseSequencer {
  async sort(files) {
    const isLong = ({ moduleId }) =>
      Number(/(soak\/short\.search|kill\.(search|full)|cluster-faults\.full)\.test\.ts$/.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a));
  }
}

export default defineConfig({
  test: {
    // Many tests wait on a server, so a third worker keeps two cores busy.
    maxWorkers: 3,
    sequence: { sequencer: KillTestsFirst },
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
      ...['bench', 'soak', 'fixtures'].map((name) => ({
        test: {
          name,
          include: [`test/${name}/index.ts`],
          testTimeout: 0,
          hookTimeout: 0,
          disableConsoleIntercept: true,
          execArgv: name === 'bench' ? quietHeap : [],
        },
      })),
    ],
  },
});
