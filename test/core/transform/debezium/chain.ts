import { DEBEZIUM_TRANSFORMS } from '../../../../core/transform/debezium/index.ts';
import { settingsFrom } from '../../../../core/sdk/index.ts';

export const definitionOf = (name) =>
  DEBEZIUM_TRANSFORMS.find(({ classes }) => classes.some((each) => each.endsWith(`.${name}`)));

/** A transform by its short name, with the warnings that it has logged. */
export function transform(name, config = {}) {
  const definition = definitionOf(name);
  const warnings = [];
  const log = { warnOnce: (_cause, message) => void warnings.push(message) };
  const made = definition.create(settingsFrom(definition.config, config), { log });
  return Object.assign((record) => made.apply(record), { warnings });
}
