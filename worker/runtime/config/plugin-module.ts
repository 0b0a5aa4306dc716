import { register } from 'node:module';
import { fileURLToPath } from 'node:url';
import { BUILT_IN_CONNECTORS } from '../../../connectors/catalogue.js';
import {
  type Connector,
  type ConverterDefinition,
  FatalError,
  messageOf,
  type PredicateDefinition,
  type TransformDefinition,
} from '../../../core/sdk/index.js';

/** What a plugin module's default export is, or is a list of. */
export type Definition = Connector | ConverterDefinition | TransformDefinition | PredicateDefinition;

const METHODS: Readonly<Record<string, readonly string[]>> = {
  source: ['split', 'start'],
  sink: ['start'],
  converter: ['create'],
  transform: ['create'],
  predicate: ['create'],
};

/** The hook has a thread of its own, so it waits until there is a plugin. */
let isHooked = false;

export async function definitionsIn(module: string): Promise<Definition[]> {
  const isBuiltIn = BUILT_IN_CONNECTORS.includes(module);
  if (!isBuiltIn && !isHooked) {
    isHooked = true;
    register('./sdk-resolver.js', import.meta.url);
  }
  try {
    const { default: exported } = (await import(module)) as { default?: unknown };
    return [exported].flat().map(checked);
  } catch (cause) {
    if (isBuiltIn) throw cause;
    throw new FatalError(`The plugin ${fileURLToPath(module)} cannot be loaded: ${messageOf(cause)}`, {
      cause,
    });
  }
}

function checked(exported: unknown): Definition {
  const given: Readonly<Record<string, unknown>> = Object(exported) as Record<string, unknown>;
  const { type, classes, config } = given;
  const methods = typeof type === 'string' && Object.hasOwn(METHODS, type) ? METHODS[type] : undefined;
  if (!methods) {
    throw new Error(
      'its default export must come from defineSource, defineSink, defineTransform, definePredicate or defineConverter, or be a list of those.',
    );
  }
  if (
    !Array.isArray(classes) ||
    classes.length === 0 ||
    classes.some((name) => typeof name !== 'string' || name.trim() === '')
  )
    throw new Error('"classes" must be a list of names, such as ["com.example.MySource"].');
  if (!('settings' in Object(config)))
    throw new Error(`"config" of ${classes[0]} must come from defineConfig.`);
  const absent = methods.find((method) => typeof given[method] !== 'function');
  if (absent) throw new Error(`${classes[0]} has no "${absent}" method.`);
  return exported as Definition;
}
