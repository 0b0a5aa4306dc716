import { FatalError } from '../../core/sdk/index.js';
import { fullName, type TableId, tableKey } from '../cdc/table.js';
import type { BinlogEvent } from './binlog/event.js';
import type { Capture } from './capture.js';

type Policy = 'inconsistent.schema.handling.mode' | 'event.deserialization.failure.handling.mode';

/** Decides what happens when the binlog has a change to a captured table that cannot be turned into events. */
export class Gaps {
  readonly #capture: Capture;
  /** Tables that were to be read whole when the task began, which is how a user gets past such a change. */
  readonly #owed: ReadonlySet<string>;

  constructor(capture: Capture) {
    this.#capture = capture;
    const owed = capture.queue
      .all()
      .filter(
        ({ kind, after, filter }) => kind === 'incremental' && after === undefined && filter === undefined,
      );
    this.#owed = new Set(owed.map(({ id }) => tableKey(id)));
  }

  /** Returns if the change may be passed over. `problem` follows the table's name. */
  meet(id: TableId, event: BinlogEvent, policy: Policy, problem: string): void {
    const { settings, context, progress } = this.#capture;
    const name = id.name === '' ? id.namespace : fullName(id);
    const what = `At ${event.file}:${event.start}, ${name} ${problem}`;
    if (this.#owed.has(tableKey(id)) && progress.isInBacklog) {
      context.log.warnOnce(
        `gap ${name}`,
        `${what} The snapshot that is owed will bring its rows, but rows deleted meanwhile stay in the topic.`,
      );
    } else if (settings[policy] === 'fail') {
      const cure =
        id.name === ''
          ? ''
          : `To go on from a new copy of the table, run: headrace connectors snapshot ${context.connectorName} ${name}. `;
      throw new FatalError(`${what} ${cure}To go on without such changes, set ${policy}=warn.`);
    } else context.log.warnOnce(`gap ${name}`, `${what} Such changes are being lost, as ${policy} allows.`);
  }
}
