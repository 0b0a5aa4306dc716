import { expect } from 'vitest';
import { freshPrefix, searchClient } from '../../../e2e/pipeline.ts';
import { named, PLAIN_JSON, rows, THE_SIX } from './checking.ts';

export function searchCalls(url: string) {
  return async (method, route, body?) => {
    const response = await fetch(url + route, {
      method,
      body: JSON.stringify(body),
      headers: { 'content-type': 'application/json' },
    });
    const answer = await response.json();
    if (!response.ok) throw new Error(JSON.stringify(answer));
    return answer;
  };
}

/** Fills an index, deletes three documents, alters two and adds one, and has verify find and mend them. */
export async function tamperWithIndex(w, url: string, size: number) {
  const [call, index] = [searchCalls(url), `${freshPrefix()}items`];
  await w.cluster.createTopic(index, { partitions: 2 });
  for (let from = 1; from <= size; from += 10_000)
    await w.send(index, rows(from, Math.min(size, from + 9999)));
  await w.add(index, {
    'connector.class': 'ElasticsearchSink',
    'connection.url': url,
    topics: index,
    'tasks.max': '2',
    ...PLAIN_JSON,
  });
  await w.drained(index, index);

  for (const id of [7, 31, 99]) await call('DELETE', `/${index}/_doc/${id}`);
  await call('POST', `/${index}/_update/20`, { doc: { name: 'x' } });
  await call('POST', `/${index}/_update/44`, { doc: { added: true } });
  await call('PUT', `/${index}/_doc/9000000`, { id: 9_000_000 });
  const { repair, compared, matches } = await w.verify(index, { repair: true, removeExtras: true });
  expect([named(repair.found), compared.records, compared.entries]).toEqual([THE_SIX, size, size - 2]);
  expect([matches, (await w.verify(index)).matches]).toEqual([true, true]);

  const { docs } = await call('POST', `/${index}/_mget`, { ids: ['7', '20', '31', '44', '99', '9000000'] });
  expect(docs.map(({ _source }) => _source)).toEqual([
    ...[7, 20, 31, 44, 99].flatMap((id) => rows(id, id)),
    undefined,
  ]);
  expect(await searchClient(url).count(index)).toBe(size);
  await call('DELETE', `/${index}`);
}
