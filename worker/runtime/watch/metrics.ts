import { Counter, Gauge, Registry } from 'prom-client';
import type { DiskUsage } from '../../../core/cluster/cluster.js';
import type { Holds } from './holds.js';
import type { Overview } from './overview.js';
import { roomOn } from './room.js';

type Labels = Readonly<Record<string, string | number>>;
/** The name after `headrace_`, the help, and the value for one item. One with no value gets no series. */
type Family<Item> = readonly [string, string, (item: Item) => number | null | undefined];

const STATES = ['RUNNING', 'PAUSED', 'STOPPED', 'RESTARTING', 'FAILED', 'UNASSIGNED'];

/** Prometheus's text format. It is made afresh from each snapshot, so what was deleted leaves no series behind. */
export function metricsText(overview: Overview, { holds, problems }: Holds): Promise<string> {
  const registry = new Registry();
  const add = <Item>(
    items: readonly Item[],
    labelsOf: (item: Item) => Labels,
    families: readonly Family<Item>[],
  ): void => {
    const labelNames = items[0] === undefined ? [] : Object.keys(labelsOf(items[0]));
    for (const [name, help, valueOf] of families) {
      const options = { name: `headrace_${name}`, help, labelNames, registers: [registry] };
      const metric = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
      // The library gives a metric with no label names a series of 0, which would read as a full disk or a limit.
      if (items.length === 0) metric.remove({});
      for (const item of items) {
        const value = valueOf(item) ?? NaN;
        // A counter throws on any other, and a plugin may count what it likes.
        if (value >= 0 && value < Infinity) metric.inc(labelsOf(item), value);
      }
    }
  };
  const { connectors, topics, disks } = overview;
  const tasks = connectors.flatMap(({ name, type, tasks }) => tasks.map((task) => ({ ...task, name, type })));

  add(
    connectors.flatMap((each) => STATES.map((state) => ({ each, state }))),
    ({ each, state }) => ({ connector: each.name, type: each.type, state }),
    [
      [
        'connector_state',
        '1 for the state that it is in, where a failed or retrying task counts.',
        ({ each, state }) => Number(each.state === state),
      ],
    ],
  );
  add(
    tasks.flatMap((task) => STATES.map((state) => ({ task, state }))),
    ({ task, state }) => ({ connector: task.name, task: task.id, state }),
    [
      [
        'task_state',
        '1 for the state that the task is in.',
        ({ task, state }) => Number(task.state === state),
      ],
    ],
  );
  add(tasks, ({ name, type, id }) => ({ connector: name, type, task: id }), [
    [
      'task_records_total',
      'Records that a source has made durable, or a sink has been given.',
      (task) => task.records,
    ],
    [
      'task_record_errors_total',
      'Bad records that were skipped or became dead letters.',
      (task) => task.errors,
    ],
    ['task_dead_letters_total', 'Records written to the dead-letter topic.', (task) => task.deadLetters],
    ['task_failures_total', 'Runs that ended in an error, whether retried or not.', (task) => task.failures],
    ['task_commits_total', 'Commits of offsets or positions.', (task) => task.commits],
    [
      'task_commit_seconds_total',
      'Time that those commits took, flushing included.',
      (task) => task.commitMs / 1000,
    ],
    ['task_partitions', 'Partitions that a sink task owns.', (task) => task.partitions?.length],
    [
      'task_last_progress_timestamp_seconds',
      'When it last moved a record or committed.',
      ({ lastProgress }) => (lastProgress === undefined ? undefined : Date.parse(lastProgress) / 1000),
    ],
  ]);
  add(
    tasks.flatMap(({ name, id, counters = {} }) =>
      Object.entries(counters).map(([event, amount]) => ({ name, id, event, amount })),
    ),
    ({ name, id, event }) => ({ connector: name, task: id, event }),
    [
      [
        'task_events_total',
        "The connector's own counters, as its status shows them.",
        ({ amount }) => amount,
      ],
    ],
  );
  add(
    connectors.flatMap(({ name, lag }) => lag?.partitions.map((each) => ({ ...each, name })) ?? []),
    ({ name, topic, partition }) => ({ connector: name, topic, partition }),
    [
      ['sink_lag_records', 'Offsets that the sink has not been given yet.', (lag) => lag.records],
      ['sink_uncommitted_records', "Offsets past the sink's last commit.", (lag) => lag.uncommitted],
      ['sink_lag_seconds', 'Age of the next record that the sink will be given.', (lag) => lag.seconds],
    ],
  );
  const partitions = topics.flatMap(({ name, partitions }) => partitions.map((each) => ({ ...each, name })));
  const slotLabels = ({ name, partition }: (typeof partitions)[number]): Labels => ({
    topic: name,
    partition,
  });
  // The zeros of an offline partition would look like a truncation, and its return like a burst.
  add(
    partitions.filter(({ offline }) => offline === undefined),
    slotLabels,
    [
      ['partition_size_bytes', 'Size of the partition.', (each) => each.bytes],
      ['partition_start_offset', 'Its first offset.', (each) => each.startOffset],
      ['partition_end_offset', 'The offset that its next record will get.', (each) => each.endOffset],
    ],
  );
  add(partitions, slotLabels, [
    [
      'partition_under_replicated',
      '1 while a replica is out of sync.',
      (each) => Number(each.underReplicated),
    ],
    ['partition_offline', '1 while it serves nothing.', (each) => Number(each.offline !== undefined)],
  ]);
  add(disks, ({ broker, path }: DiskUsage) => ({ broker: broker ?? '', path }), [
    ['disk_used_bytes', 'What the topics take.', (disk) => disk.usedBytes],
    ['disk_room_bytes', 'What topics may still take, after the reserve and within the budget.', roomOn],
  ]);
  add(holds, ({ connector, name }) => ({ connector, slot: name }), [
    ['slot_lag_bytes', 'WAL that the source has not confirmed.', (hold) => hold.lagBytes],
    ['slot_retained_bytes', 'WAL that the server keeps for the slot.', (hold) => hold.bytes],
    [
      'slot_limit_bytes',
      'The most that it will keep. Absent where there is no limit.',
      (hold) => hold.limitBytes,
    ],
  ]);
  add([process], () => ({}), [
    [
      'scrape_problems',
      'Figures that could not be read for this scrape.',
      () => overview.problems.length + problems.length,
    ],
    [
      'process_cpu_seconds_total',
      'CPU time of this worker.',
      () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6,
    ],
    ['process_resident_memory_bytes', 'Memory of this worker.', () => process.memoryUsage.rss()],
  ]);
  return registry.metrics();
}
