// A hook for Node's module loader. A plugin must get the running worker's SDK, whatever copy is installed beside it
// and even if none is: errors and decimals are recognised by their classes.
import type { ResolveHook } from 'node:module';

const SDK = new URL('../../../core/sdk/index.js', import.meta.url).href;

export const resolve: ResolveHook = (specifier, context, next) =>
  specifier === 'headrace/sdk' ? { url: SDK, shortCircuit: true } : next(specifier, context);
