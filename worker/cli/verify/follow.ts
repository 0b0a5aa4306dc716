import { FatalError } from '../../../core/sdk/index.js';
import type { Request, Run } from '../../runtime/verify/report.js';
import { type ApiOptions, withApi } from '../api.js';
import { EXIT } from '../exit.js';
import { printable, show } from '../output.js';
import { interruption } from '../signals.js';
import { describeReport } from './describe.js';

const POLL_MS = 1000;

/** Starts a run and waits for its end. Ctrl-C cancels it. */
export function follow(
  name: string,
  kind: Request['kind'],
  body: object,
  options: ApiOptions,
): Promise<void> {
  return withApi(options, async (api) => {
    const interrupted = interruption();
    let run = await api<Run>('POST', ['connectors', name, kind], { body });
    const path = ['connectors', name, 'runs', run.id];
    while (run.state === 'running') {
      run = await (interrupted.aborted
        ? api<Run>('DELETE', path)
        : api<Run>('GET', path, { query: `waitMs=${POLL_MS}` }));
      if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${printable(run.progress ?? '')}`);
    }
    const { report } = run;
    if (!report) throw new FatalError(printable(run.error ?? `The ${kind} was cancelled.`));
    show(options, report, () => printable(describeReport(name, report)));
    if (!report.matches) process.exitCode = EXIT.failed;
  });
}
