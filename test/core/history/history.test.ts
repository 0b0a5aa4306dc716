import { expect, it } from 'vitest';
import { checkHistory } from './check.ts';
import { recordHistory } from './workload.ts';

let recorded;

it('finds nothing wrong with producers, transactions and consumers over two kills', async () => {
  recorded = await recordHistory(1, 2);
  expect([checkHistory(recorded), recorded.refusals]).toEqual([[], []]);
  expect(recorded.sends.filter(({ outcome }) => outcome === 'aborted').length).toBeGreaterThan(0);
});

const longest = (runs) =>
  runs.reduce((one, other) => (other.records.length > one.records.length ? other : one));
const everyRun = ({ runs, final }) => [...runs, ...final];

function erase(history, value) {
  for (const run of everyRun(history)) run.records = run.records.filter((record) => record[1] !== value);
}

const PLANTS = {
  'lost write': (history) =>
    erase(
      history,
      history.sends.find(({ outcome, transaction }) => outcome === 'acknowledged' && !transaction).value,
    ),
  duplicate({ final: [{ records }] }) {
    records.push([records.at(-1)[0] + 1, records[0][1]]);
  },
  /** As a broker would that stored two sends the wrong way round, and said so in its answers. */
  reordering(history) {
    const own = history.sends.filter(
      ({ producer, partition, outcome }) =>
        producer === 'plain-1' && partition === 0 && outcome === 'acknowledged',
    );
    const [one, other] = [own[0], own.at(-1)];
    [one.offset, other.offset] = [other.offset, one.offset];
    const swapped = { [one.value]: other.value, [other.value]: one.value };
    for (const run of everyRun(history))
      run.records = run.records.map(([offset, value]) => [offset, swapped[value] ?? value]);
  },
  'aborted read'({ sends, runs }) {
    const { partition, offset, value } = sends.find(({ outcome }) => outcome === 'aborted');
    runs.push({ partition, records: [[offset, value]] });
  },
  'changed offset': ({ runs }) => longest(runs).records.at(-1)[0]++,
  'skipped record': ({ runs }) => longest(runs).records.splice(1, 1),
  'torn transaction'(history) {
    const send = history.sends.find(
      (each, at, all) =>
        each.outcome === 'acknowledged' && each.transaction && each.transaction === all[at + 1].transaction,
    );
    send.outcome = 'unknown';
    erase(history, send.value);
  },
};

it.each(Object.keys(PLANTS))('reports a planted fault in that history: %s', (kind) => {
  const history = structuredClone(recorded);
  PLANTS[kind](history);
  expect(checkHistory(history)[0]).toMatchObject({ kind });
});
