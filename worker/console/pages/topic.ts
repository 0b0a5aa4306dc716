import type { TopicInfo } from '../../../core/cluster/cluster.js';
import type { DecodedPage } from '../../runtime/decode/shown.js';
import { call, messageOf, path } from '../api.js';
import { type Child, fill, h, patch } from '../dom.js';
import { bytes, plural, time } from '../figures.js';
import { watch } from '../live.js';
import { button } from '../parts/actions.js';
import { chart } from '../parts/chart.js';
import { badge, card, empty, heading, notice, padded, table } from '../parts/layout.js';
import { recordRow, recordTitles } from '../parts/record.js';

const PAGE = 20;

function partitionsOf({ partitions }: TopicInfo): Child {
  return table(
    ['Partition', '#First offset', '#Next offset', '#Size'],
    partitions.map((each) => [
      [`${each.partition} `, each.underReplicated && badge('warn', 'Under-replicated')],
      String(each.startOffset),
      String(each.endOffset),
      bytes(each.bytes),
    ]),
  );
}

export async function topicPage(name: string, left: AbortSignal): Promise<Child> {
  let topic = await call<TopicInfo>('GET', path`/topics/${name}`);
  const partition = h(
    'select',
    { 'aria-label': 'Partition' },
    topic.partitions.map((each) => h('option', { value: each.partition }, `Partition ${each.partition}`)),
  );
  const offset = h('input', {
    'aria-label': 'Offset',
    placeholder: 'Go to offset',
    inputmode: 'numeric',
    size: 12,
  });
  const [records, partitions] = [h('div'), h('div', {}, partitionsOf(topic))];
  let shown = { first: 0, next: 0 };
  let asked = 0;

  /** With no offset, the newest. */
  const load = async (from?: number | string): Promise<void> => {
    const turn = ++asked;
    const route = path`/topics/${name}/partitions/${partition.value}/decoded?limit=${PAGE}`;
    try {
      const page = await call<DecodedPage>('GET', from === undefined ? route : route + path`&offset=${from}`);
      if (turn !== asked) return;
      // Compaction leaves gaps, so paging back goes by the offset asked for and not by the first one found.
      shown = { first: Number(from ?? page.records[0]?.offset ?? page.nextOffset), next: page.nextOffset };
      const rows = page.records.map((record) =>
        recordRow(String(record.offset), time(record.timestamp), record),
      );
      fill(
        records,
        rows.length > 0
          ? [recordTitles('Offset', 'Time'), rows]
          : empty('No records here', 'Try another partition, or an earlier offset.'),
      );
    } catch (error) {
      if (turn === asked) fill(records, padded(notice('bad', messageOf(error))));
    }
  };
  const start = (): number =>
    topic.partitions.find((each) => String(each.partition) === partition.value)?.startOffset ?? 0;
  partition.onchange = () => void load();
  offset.onkeydown = ({ key }) => void (key === 'Enter' && load(offset.value.trim() || undefined));
  await load();
  watch(left, ({ overview }) => {
    topic = overview.topics.find((each) => each.name === name) ?? topic;
    patch(partitions, partitionsOf(topic));
  });
  const settings = Object.entries(topic.config).map(([key, value]) => ` · ${key}=${value}`);
  return [
    heading(name, [plural(topic.partitions.length, 'partition'), settings]),
    h(
      'div',
      { class: 'pair' },
      chart('Records a second', { Now: ({ topics }) => topics.get(name) }, left),
      card('Partitions', partitions),
    ),
    card('Records', records, [
      partition,
      offset,
      button('Oldest', () => load(start())),
      button('Older', () => load(Math.max(start(), shown.first - PAGE))),
      button('Newer', () => load(shown.next)),
      button('Newest', () => load()),
    ]),
  ];
}
