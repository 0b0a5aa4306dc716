import { BUILT_IN_CONNECTORS } from '../../../connectors/catalogue.js';
import { CONVERTERS } from '../../../core/convert/index.js';
import type {
  Connector,
  ConverterDefinition,
  PredicateDefinition,
  TransformDefinition,
} from '../../../core/sdk/index.js';
import { PREDICATES, TRANSFORMS } from '../../../core/transform/index.js';

/** What a plugin module's default export is, or is a list of. */
type Definition = Connector | ConverterDefinition | TransformDefinition | PredicateDefinition;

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

async function definitionsIn(module: string): Promise<Definition[]> {
  const { default: exported } = (await import(module)) as { default: Definition | Definition[] };
  return [exported].flat();
}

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

export async function loadPlugins(extraModules: readonly string[] = []): Promise<Plugins> {
  const connectors = await Promise.all([...BUILT_IN_CONNECTORS, ...extraModules].map(loadConnectors));
  const stepModules: string[] = [];
  for (const module of extraModules)
    if (!(await definitionsIn(module)).every(isConnector)) stepModules.push(module);
  return { connectors: connectors.flat(), stepModules, ...(await loadSteps(stepModules)) };
}
