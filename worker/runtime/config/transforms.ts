import {
  boolean,
  type ConfigSpec,
  defineConfig,
  didYouMean,
  type Findings,
  messageOf,
  parseConfig,
  type PredicateDefinition,
  type RawConfig,
  splitList,
  string,
  type TransformDefinition,
  withPrefix,
} from '../../../core/sdk/index.js';
import { findByClass } from './class-names.js';
import { ONE_VERSION } from './converters.js';
import { parseTogether, under } from './parse-together.js';
import type { Steps } from './plugins.js';

const type = string({ help: 'The class, such as RegexRouter or InsertField$Value.' });

/** The keys that every transform takes besides its own. */
export const transformConfig = defineConfig(
  {
    type,
    predicate: string({
      optional: true,
      help: 'The alias of a predicate: only records that meet it are transformed.',
    }),
    negate: boolean({ default: false, help: 'Transform only the records that do not meet it.' }),
  },
  { inert: ONE_VERSION },
);

export const predicateConfig = defineConfig({ type }, { inert: ONE_VERSION });

export interface Configured<D> {
  readonly alias: string;
  readonly definition: D;
  /** Without the prefix. */
  readonly config: RawConfig;
}

export interface ChainLink extends Configured<TransformDefinition> {
  readonly condition:
    { readonly predicate: Configured<PredicateDefinition>; readonly negate: boolean } | undefined;
}

export interface Chain extends Findings {
  /** Whole only when there are no errors. */
  readonly links: readonly ChainLink[];
  readonly predicates: readonly Configured<PredicateDefinition>[];
}

const KINDS = {
  transforms: { shared: transformConfig, suffix: 'Transformation' },
  predicates: { shared: predicateConfig, suffix: 'Predicate' },
} as const;

/** A connector's transforms, each with its predicate, and what is wrong with their keys. */
export function readChain(config: RawConfig, steps: Steps): Chain {
  const findings: Findings = { errors: [], warnings: [] };
  const predicates = readAliases('predicates', steps.predicates, config, findings);
  const links = readAliases('transforms', steps.transforms, config, findings).map((link): ChainLink => {
    const { predicate: wanted, negate = false } = parseConfig(transformConfig, link.config).settings ?? {};
    const declared = splitList(config.predicates ?? '');
    if (wanted !== undefined && !declared.includes(wanted)) {
      const message = `"${wanted}" is not listed in predicates.${didYouMean(wanted, declared)}`;
      findings.errors.push({ key: `transforms.${link.alias}.predicate`, message });
    } else if (wanted === undefined && negate) {
      findings.errors.push({
        key: `transforms.${link.alias}.negate`,
        message: 'needs a predicate to negate.',
      });
    }
    const predicate = predicates.find(({ alias }) => alias === wanted);
    return { ...link, condition: predicate && { predicate, negate } };
  });
  return { ...findings, links, predicates };
}

function readAliases<D extends { classes: readonly [string, ...string[]]; config: ConfigSpec }>(
  kind: keyof typeof KINDS,
  candidates: readonly D[],
  config: RawConfig,
  { errors, warnings }: Findings,
): Configured<D>[] {
  const aliases = splitList(config[kind] ?? '');
  if (aliases.length > Object.keys(config).length) {
    errors.push({
      key: kind,
      message: `lists more aliases than the config has keys. Each needs a ${kind}.ALIAS.type.`,
    });
    return [];
  }
  const twice = aliases.find((alias, index) => aliases.indexOf(alias) < index);
  if (twice !== undefined)
    errors.push({ key: kind, message: `lists "${twice}" twice. Give each its own alias.` });
  for (const key of Object.keys(config)) {
    if (!key.startsWith(`${kind}.`) || aliases.some((alias) => key.startsWith(`${kind}.${alias}.`))) continue;
    warnings.push({ key, message: `has no effect: its alias is not listed in ${kind}.` });
  }

  return [...new Set(aliases)].flatMap((alias) => {
    const prefix = `${kind}.${alias}.`;
    const own = withPrefix(config, prefix);
    try {
      if (!own.type?.trim()) throw new Error(`is required. ${type.help}`);
      const definition = findByClass(candidates, own.type, KINDS[kind].suffix);
      const found = under(prefix, parseTogether([KINDS[kind].shared, definition.config], own));
      errors.push(...found.errors);
      warnings.push(...found.warnings);
      return { alias, definition, config: own };
    } catch (error) {
      errors.push({ key: `${prefix}type`, message: messageOf(error) });
      return [];
    }
  });
}
