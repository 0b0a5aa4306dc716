import type { Subscription } from '../../../core/cluster/client.js';
import { RefusedError } from '../../../core/cluster/cluster.js';
import { subscribes } from '../../../core/cluster/topic-names.js';
import { messageOf, type RawConfig } from '../../../core/sdk/index.js';
import { withName } from '../config/raw-config.js';
import { redactor } from '../config/secrets.js';
import { InvalidConfigError } from '../config/validate.js';
import { someRecords, tailOffset } from '../decode/browse.js';
import { type PackedRecord, packRecord } from '../errands/errand.js';
import { unmasked } from '../masks.js';
import type { Services } from '../services.js';
import { Setup } from '../setup.js';
import { serveDesk } from '../threads/desk.js';
import type { JobSubject, PreviewJob } from '../threads/job.js';
import type { Worker } from '../worker.js';
import { MAX_RECORDS, MAX_TOPICS, USUAL_RECORDS } from './limits.js';
import type { Tail } from './preview.js';
import type { PreviewReport } from './report.js';

const MAX_CONNECTORS = 20;
const MAX_RUNNING = 4;
/** Once a sink has been given this much, it gets no further record. */
const MAX_TAIL_BYTES = 16 * 2 ** 20;

export interface PreviewDesk {
  readonly tails: (subscription: Subscription, count: number) => Promise<Tail[]>;
  readonly finish: (report: PreviewReport) => Promise<void>;
}

/** Without a config, the stored connector of that name. */
export interface Candidate {
  readonly name: string;
  readonly config?: RawConfig;
}

const running = new WeakMap<Worker, number>();

export async function previewOn(
  worker: Worker,
  candidates: readonly Candidate[],
  records = USUAL_RECORDS,
): Promise<PreviewReport> {
  const { services } = worker;
  const refuse = (why: string): RefusedError => new RefusedError('invalid', why);
  if (records < 1 || records > MAX_RECORDS) throw refuse(`"records" must be from 1 to ${MAX_RECORDS}.`);
  if (new Set(candidates.map(({ name }) => name)).size < candidates.length)
    throw refuse('Each connector needs its own name.');
  if (candidates.length > MAX_CONNECTORS)
    throw refuse(`At most ${MAX_CONNECTORS} connectors can be previewed together.`);
  await services.configs.catchUp();
  const connectors = candidates.map((candidate) => subjectOf(worker, candidate));
  const [first] = connectors;
  if (!first) throw refuse('"connectors" must list at least one connector.');
  const count = (change: number): number =>
    running.set(worker, (running.get(worker) ?? 0) + change).get(worker) ?? 0;
  if (count(0) >= MAX_RUNNING)
    throw new RefusedError('unavailable', `${MAX_RUNNING} previews are under way. Try again.`);

  const reports: PreviewReport[] = [];
  const desk = serveDesk<PreviewDesk>({
    tails: (subscription, wanted) => tails(services, subscription, wanted),
    finish: async (report) => void reports.push(report),
  });
  const job: PreviewJob = { ...first, kind: 'preview', taskId: 0, connectors, records };
  count(1);
  await services.pool
    .run(job, {
      link: { desk, registry: services.registry.call },
      onEvent: () => {},
      stopping: services.closing,
    })
    .catch((error: unknown) => {
      throw new Error(redactor(connectors.flatMap(({ secrets }) => secrets))(messageOf(error)));
    })
    .finally(() => count(-1));
  if (reports[0]) return reports[0];
  throw new RefusedError('unavailable', 'The preview was stopped. Try again.');
}

function subjectOf(worker: Worker, { name, config: sent }: Candidate): JobSubject {
  const { services } = worker;
  const { config, problems } = sent
    ? unmasked(services, withName(sent, name), services.configs.connectors.get(name)?.config ?? {})
    : { config: worker.connector(name).stored.config, problems: [] };
  const setup = new Setup(name, config, services);
  const errors = [...problems, ...setup.validation.errors];
  if (errors.length > 0) throw new InvalidConfigError(errors);
  return setup.subject();
}

async function tails(
  { sinkCluster: cluster }: Services,
  subscription: Subscription,
  count: number,
): Promise<Tail[]> {
  const state = Object.values(cluster.stateTopics);
  const topics = (await cluster.listTopics()).filter(
    (topic) => !state.includes(topic.name) && subscribes(subscription, topic),
  );
  const found: Tail[] = [];
  let bytes = 0;
  for (const { name: topic, id: topicId, partitions } of topics.slice(0, MAX_TOPICS)) {
    let left = count;
    for (const info of partitions) {
      if (left === 0 || info.startOffset === info.stableOffset) continue;
      const origin = { topic, topicId, partition: info.partition };
      const from = await tailOffset(cluster, topic, info, left);
      const records: PackedRecord[] = [];
      for await (const record of someRecords(cluster, origin, [from, info.stableOffset], left)) {
        if (bytes < MAX_TAIL_BYTES) records.push(packRecord(record));
        bytes += (record.key?.length ?? 0) + (record.value?.length ?? 0);
      }
      left -= records.length;
      found.push({ origin, records });
    }
  }
  return found;
}
