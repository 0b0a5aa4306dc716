import { EXIT } from './exit.js';

/** npm passes on the Ctrl-C that the terminal has already sent, so an immediate repeat is the same request. */
const REPEAT_MS = 1_000;

/** Aborts at the first SIGINT or SIGTERM. A later one ends the process at once, which is as safe as a kill. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  let firstAt: number | undefined;
  const interrupt = (): void => {
    firstAt ??= Date.now();
    if (Date.now() - firstAt > REPEAT_MS) process.exit(EXIT.failed);
    controller.abort();
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  return controller.signal;
}
