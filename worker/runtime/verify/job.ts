import { type Destination, FatalError, settingsFrom, type SinkConnector } from '../../../core/sdk/index.js';
import { closingAfter } from '../tasks/closing.js';
import { type JobHost, taskSetup } from '../tasks/task-setup.js';
import { remoteDesk } from '../threads/desk.js';
import type { VerifyJob } from '../threads/job.js';
import type { VerifyDesk } from './desk.js';
import { rebuild } from './rebuild.js';
import type { Findings, Report, VerifyRequest } from './report.js';
import { BY_RECORD_KEY } from './row-effects.js';
import { Scope } from './scope.js';
import { keysFollowRows } from './source-rows.js';
import { SourceTables } from './source-tables.js';
import { verifyFiles } from './verify-files.js';
import { verifyKeys } from './verify-keys.js';

/** A verify or a rebuild, on a task thread. */
export async function runVerify(connector: SinkConnector, job: VerifyJob, host: JobHost): Promise<void> {
  const setup = await taskSetup({ ...job, kind: 'sink' }, host);
  const { config, context, stopping } = setup;
  const scope = new Scope(setup, remoteDesk<VerifyDesk>(host.desk));
  const { request } = job;
  const destination = await connector.inspect?.(settingsFrom(connector.config, config), context, stopping);
  if (!destination) throw new Error('the sink has no inspect');
  const tables = request.source ? new SourceTables(scope, job.sharedTopics) : undefined;
  try {
    const report = await closingAfter(destination, context, async () => {
      await tables?.open(job.sources);
      if (request.kind === 'verify') return verify(scope, destination, tables, request);
      if (destination.kind !== 'keyed') throw new FatalError('Only an index can be rebuilt.');
      return rebuild({ scope, connector, old: destination, tables }, request);
    });
    await scope.desk.finish(report);
  } finally {
    await tables?.close();
  }
}

async function verify(
  scope: Scope,
  destination: Destination,
  tables: SourceTables | undefined,
  request: VerifyRequest,
): Promise<Report> {
  // Files are cut by the sink's own rules, which a flush does not hurry.
  if (destination.kind === 'keyed') await scope.awaitCommits();
  if (destination.kind === 'keyed' && (!tables || (await keysFollowRows(scope, tables, destination))))
    return verifyKeys({ scope, keying: destination, destination, tables }, request);

  const upstream = tables && (await verifyKeys({ scope, keying: BY_RECORD_KEY, tables }, request));
  const own = await (destination.kind === 'keyed'
    ? verifyKeys({ scope, keying: destination, destination }, request)
    : verifyFiles(scope, destination, request));
  return upstream ? combined(upstream, own) : own;
}

/** The topic against the table, and the destination against the topic. */
function combined(upstream: Report, own: Report): Report {
  const sum = (a: Findings, b: Findings): Findings => ({
    missing: a.missing + b.missing,
    different: a.different + b.different,
    extra: a.extra + b.extra,
    listed: [...a.listed, ...b.listed],
  });
  return {
    ...own,
    matches: upstream.matches && own.matches,
    compared: { ...own.compared, sourceRows: upstream.compared.sourceRows },
    differences: sum(upstream.differences, own.differences),
    notes: [...upstream.notes, ...own.notes],
    repair: own.repair &&
      upstream.repair && {
        ...own.repair,
        appended: upstream.repair.appended,
        found: sum(upstream.repair.found, own.repair.found),
      },
  };
}
