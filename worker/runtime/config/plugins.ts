import { fileURLToPath } from 'node:url';
import { BUILT_IN_CONNECTORS } from '../../../connectors/catalogue.js';
import { CONVERTERS } from '../../../core/convert/index.js';
import {
  type Connector,
  type ConverterDefinition,
  FatalError,
  type PredicateDefinition,
  type RawConfig,
  splitList,
  type TransformDefinition,
} from '../../../core/sdk/index.js';
import { PREDICATES, TRANSFORMS } from '../../../core/transform/index.js';
import { type Definition, definitionsIn } from './plugin-module.js';
import { pluginModules } from './plugin-path.js';

export interface Plugin {
  /** The URL by which a task thread loads it. */
  readonly module: string;
  readonly classes: Connector['classes'];
  readonly connector: Connector;
}

/** What a record passes through between a connector and a topic. */
export interface Steps {
  readonly converters: readonly ConverterDefinition[];
  readonly transforms: readonly TransformDefinition[];
  readonly predicates: readonly PredicateDefinition[];
}

export interface Plugins extends Steps {
  readonly connectors: readonly Plugin[];
  /** The modules from which a task thread loads the same steps. */
  readonly stepModules: readonly string[];
}

export const BUILT_IN_STEPS: Steps = {
  converters: CONVERTERS,
  transforms: TRANSFORMS,
  predicates: PREDICATES,
};

function isConnector(definition: Definition): definition is Connector {
  return definition.type === 'source' || definition.type === 'sink';
}

export async function loadConnectors(module: string): Promise<Plugin[]> {
  const connectors = (await definitionsIn(module)).filter(isConnector);
  return connectors.map((connector) => ({ module, classes: connector.classes, connector }));
}

export async function loadSteps(modules: readonly string[]): Promise<Steps> {
  const added = (await Promise.all(modules.map(definitionsIn))).flat();
  return {
    converters: [...CONVERTERS, ...added.filter((each) => each.type === 'converter')],
    transforms: [...TRANSFORMS, ...added.filter((each) => each.type === 'transform')],
    predicates: [...PREDICATES, ...added.filter((each) => each.type === 'predicate')],
  };
}

/** What is built in, and what these modules add. */
export async function loadPlugins(extraModules: readonly string[] = []): Promise<Plugins> {
  const builtIn = (await Promise.all(BUILT_IN_CONNECTORS.map(loadConnectors))).flat();
  const added = await Promise.all(
    extraModules.map(async (module) => ({ module, definitions: await definitionsIn(module) })),
  );
  insistOnOwnNames([...builtIn, ...CONVERTERS, ...TRANSFORMS, ...PREDICATES], added);
  const stepModules = added
    .filter(({ definitions }) => !definitions.every(isConnector))
    .map(({ module }) => module);
  const connectors = [...builtIn, ...(await Promise.all(extraModules.map(loadConnectors))).flat()];
  return { connectors, stepModules, ...(await loadSteps(stepModules)) };
}

/** What is built in, and what the worker config's `plugin.path` adds. */
export function loadPluginsOf(workerConfig: RawConfig, warn: (message: string) => void): Promise<Plugins> {
  return loadPlugins(pluginModules(splitList(workerConfig['plugin.path'] ?? ''), warn));
}

function insistOnOwnNames(
  builtIn: readonly Pick<Definition, 'classes'>[],
  added: readonly { module: string; definitions: readonly Definition[] }[],
): void {
  const owners = new Map(
    builtIn.flatMap(({ classes }) => classes.map((name) => [name.toLowerCase(), 'Headrace itself'])),
  );
  for (const { module, definitions } of added) {
    const file = fileURLToPath(module);
    for (const name of definitions.flatMap(({ classes }) => classes)) {
      const owner = owners.get(name.toLowerCase());
      if (owner)
        throw new FatalError(
          `The plugin ${file} defines ${name}, and so does ${owner}. Give it another name.`,
        );
      owners.set(name.toLowerCase(), file);
    }
  }
}
