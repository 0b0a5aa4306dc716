import { afterAll, beforeAll, describe, it } from 'vitest';
import { startOpenSearch } from '../../../servers/opensearch.ts';
import { missing } from '../../../servers/programs.ts';
import { checking } from './checking.ts';
import { tamperWithIndex } from './tampering.ts';

describe('verifying an index', () => {
  const running = process.env.HEADRACE_TEST_OPENSEARCH;
  let search;
  beforeAll(async () => void (search = running ? { url: running } : await startOpenSearch()));
  afterAll(() => search?.stop?.());
  const urlFor = ({ skip }) => (
    skip(missing('OpenSearch (installed through micromamba)', search)),
    search.url
  );

  it(
    'names exactly six documents among a million, in a heap that could not hold them',
    { timeout: 900_000 },
    async (test) => {
      const url = urlFor(test);
      await tamperWithIndex(
        await checking({ 'task.thread.heap.mb': '160', 'offset.flush.interval.ms': '5000' }),
        url,
        1_000_000,
      );
    },
  );
});
