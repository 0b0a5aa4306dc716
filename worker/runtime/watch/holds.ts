import { messageOf, settingsFrom, type UpstreamHold } from '../../../core/sdk/index.js';
import { connectorContext } from '../tasks/context.js';
import type { Worker } from '../worker.js';
import { attempt, STEP_MS } from './gather.js';

export interface Holds {
  readonly holds: readonly (UpstreamHold & { readonly connector: string })[];
  readonly problems: readonly string[];
}

/** Asks the sources' servers and not their tasks: a slot grows fastest when its task is not running. */
export async function readHolds(worker: Worker): Promise<Holds> {
  const problems: string[] = [];
  const found = await Promise.all(
    worker.connectors().map(async ({ name, setup }) => {
      const { connector } = setup;
      if (connector?.type !== 'source' || !connector.upstreamHold || setup.problem !== undefined) return [];
      const ask = async (): Promise<UpstreamHold | undefined> =>
        connector.upstreamHold?.(
          settingsFrom(connector.config, setup.validation.resolved),
          connectorContext(name, () => {}),
          AbortSignal.timeout(STEP_MS),
        );
      const asking = ask().catch((error: unknown) =>
        Promise.reject(new Error(setup.redact(messageOf(error)))),
      );
      const hold = await attempt(`the slot of ${name}`, asking, problems);
      return hold ? [{ ...hold, name: setup.redact(hold.name), connector: name }] : [];
    }),
  );
  return { holds: found.flat(), problems };
}
