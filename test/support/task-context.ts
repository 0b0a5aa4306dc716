import { FatalError, settingsFrom, stringifyJson } from '../../core/sdk/index.ts';

/** Drives a connector's task without a worker, and records what the task tells its context. */
function recordingContext() {
  const seen = { logs: [], waiting: [], counters: {}, rejected: [], inputs: [], flushRequests: 0 };
  const warned = new Set();
  const logAt = (level) => (message) => void seen.logs.push({ level, message });
  const context = {
    connectorName: 'test',
    taskId: 0,
    log: {
      debug: logAt('debug'),
      info: logAt('info'),
      warn: logAt('warn'),
      warnOnce(cause, message) {
        if (!warned.has(cause)) logAt('warn')(message);
        warned.add(cause);
      },
    },
    waiting: (reason) => void seen.waiting.push(reason),
    count: (name, amount) => void (seen.counters[name] = (seen.counters[name] ?? 0) + amount),
  };
  return { seen, context };
}

const partitionKey = (partition) => stringifyJson(Object.entries(partition).sort());

/** Starts one task of a source. `positions` are the stored ones, oldest first. */
export async function startSource(
  connector,
  config,
  { positions = [], once = true, tolerate = false, maxTasks = 1, taskId = 0 } = {},
) {
  const { seen, context } = recordingContext();
  const settings = settingsFrom(connector.config, config);
  const stored = new Map(positions.map(({ partition, offset }) => [partitionKey(partition), offset]));
  const shares = await connector.split(settings, maxTasks, context, new AbortController().signal);
  const task = await connector.start(settings, shares[taskId], {
    ...context,
    taskId,
    once,
    position: (partition) => stored.get(partitionKey(partition)) ?? undefined,
    positions: () =>
      [...new Map(positions.map((each) => [partitionKey(each.partition), each])).values()].filter(
        ({ offset }) => offset,
      ),
    reject(error, input) {
      if (!tolerate) throw new FatalError(error.message);
      seen.rejected.push(error);
      seen.inputs.push(input);
    },
  });
  return { task, shares, seen };
}

export async function startSink(
  connector,
  config,
  { tolerate = false, name = 'test', clusterId = 'test' } = {},
) {
  const { seen, context } = recordingContext();
  const task = await connector.start(settingsFrom(connector.config, config), {
    ...context,
    connectorName: name,
    clusterId,
    async reject(rejections) {
      if (!tolerate && rejections.length > 0) throw new FatalError(rejections[0].error.message);
      seen.rejected.push(...rejections);
    },
    requestFlush: () => void seen.flushRequests++,
  });
  return { task, seen };
}

/** A record as a sink gets it. `content` gives any of key, keySchema, value, valueSchema, timestamp and topic. */
export function sinkRecord(origin, offset, content) {
  const { key = null, value = null, timestamp = 1_700_000_000_000 } = content;
  const bytes = (part) => (part === null ? null : Buffer.from(stringifyJson(part)));
  const stored = { offset, timestamp, key: bytes(key), value: bytes(value), headers: [] };
  const defaults = { topic: origin.topic, keySchema: null, valueSchema: null, headers: [] };
  return { ...defaults, ...content, key, value, timestamp, origin, stored };
}
