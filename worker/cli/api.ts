import fs from 'node:fs';
import { type Command, Option } from 'commander';
import { stringify } from 'lossless-json';
import { codeOf, FatalError, messageOf, parseJson } from '../../core/sdk/index.js';
import { NOTICE_HEADER } from '../rest/notice.js';
import type { Worker } from '../runtime/worker.js';
import { UsageError } from './exit.js';

export const DEFAULT_URL = 'http://127.0.0.1:8083';
const TIMEOUT_MS = 120_000;

export interface ApiOptions {
  readonly url: string;
  readonly dataDir?: string;
  readonly workerConfig?: string;
  readonly json?: boolean;
}

type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
type Transport = (
  method: Method,
  path: string,
  json: string | undefined,
) => Promise<{ status: number; text: string; notice: string | undefined }>;

/** Calls a REST route. `path` is given in segments, so that a name stays a name. */
export type Api = <T = undefined>(
  method: Method,
  path: readonly (string | number)[],
  extra?: { body?: object; query?: string; onNotice?: (notice: string) => void },
) => Promise<T>;

export function withApiOptions(command: Command): Command {
  return command
    .option('--url <url>', "the worker's REST address", DEFAULT_URL)
    .addOption(
      new Option('--data-dir <dir>', 'work on the data directory of a worker that is not running').conflicts(
        'url',
      ),
    )
    .option('--worker-config <file>', 'with --data-dir: the settings that its worker runs with')
    .option('--json', 'print for a program');
}

/** Runs `work` against a running worker, or against a data directory through the same routes in this process. */
export async function withApi(
  options: ApiOptions,
  work: (api: Api, worker?: Worker) => Promise<void>,
  mayCreateDir = false,
): Promise<void> {
  if (options.dataDir === undefined) {
    if (options.workerConfig !== undefined)
      throw new UsageError('--worker-config goes with --data-dir: a running worker has its own settings.');
    return work(apiOver(overHttp(options.url)));
  }
  if (!mayCreateDir && !fs.existsSync(`${options.dataDir}/headrace.json`)) {
    throw new FatalError(`${options.dataDir} is not a Headrace data directory.`);
  }
  const [{ Worker }, { restServer }, { createLogger }, review] = await Promise.all([
    import('../runtime/worker.js'),
    import('../rest/server.js'),
    import('./logging.js'),
    import('./review.js'),
  ]);
  const workerFile = await review.reviewWorkerFile({ workerConfig: options.workerConfig, embedded: true });
  review.insistOnValid([workerFile]);
  const log = createLogger({ logLevel: 'warn', logFormat: 'text' });
  // Never started: these may not be the settings it runs with, so retention and compaction must not act on them.
  const worker = await Worker.open({
    dataDir: options.dataDir,
    config: workerFile.config,
    plugins: workerFile.plugins,
    log,
  });
  const rest = restServer(worker, log);
  const inProcess: Transport = async (method, url, payload) => {
    const response = await rest.inject({ method, url, payload, headers: headersFor(payload) });
    const notice = response.headers[NOTICE_HEADER]?.toString();
    return { status: response.statusCode, text: response.body, notice };
  };
  await work(apiOver(inProcess), worker).finally(() => worker.stop());
}

function headersFor(json: string | undefined): Record<string, string> {
  return json === undefined ? {} : { 'content-type': 'application/json' };
}

function overHttp(given: string): Transport {
  const base = URL.parse(given.includes('://') ? given : `http://${given}`);
  if (!base || !/^https?:$/.test(base.protocol) || base.password)
    throw new UsageError(`--url must look like ${DEFAULT_URL}.`);
  return async (method, path, body) => {
    try {
      const response = await fetch(base.href.replace(/\/$/, '') + path, {
        method,
        headers: headersFor(body),
        body,
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      const notice = response.headers.get(NOTICE_HEADER) ?? undefined;
      return { status: response.status, text: await response.text(), notice };
    } catch (error) {
      const cause = error instanceof Error ? (error.cause ?? error) : error;
      throw new FatalError(
        `No worker answers at ${base.origin} (${codeOf(cause) ?? messageOf(cause)}). Start one with "headrace run", or give --url or --data-dir.`,
      );
    }
  };
}

function apiOver(transport: Transport): Api {
  return async <T>(...[method, segments, { body, query, onNotice } = {}]: Parameters<Api>): Promise<T> => {
    if (segments.some((segment) => /^\.{0,2}$/.test(String(segment))))
      throw new UsageError('A name cannot be empty, "." or "..".');
    const path = `/${segments.map(encodeURIComponent).join('/')}`;
    const { status, text, notice } = await transport(
      method,
      query ? `${path}?${query}` : path,
      stringify(body),
    );
    if (notice !== undefined) onNotice?.(decodeURIComponent(notice));
    let answer: (T & { message?: string }) | undefined;
    try {
      answer = text === '' ? undefined : (parseJson(text) as typeof answer);
    } catch {
      throw new FatalError(
        `What answers at that address is not a Headrace worker (HTTP ${status}). Check --url.`,
      );
    }
    if (status < 300) return answer as T;
    const message = answer?.message ?? `HTTP ${status}`;
    throw status === 400 ? new UsageError(message) : new FatalError(message);
  };
}
