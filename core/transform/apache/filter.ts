import { defineConfig, definePredicate, defineTransform, perName, string } from '../../sdk/index.js';
import { APACHE, regex } from '../settings.js';

/** Drops every record that its predicate shows it. */
export const filter = defineTransform({
  classes: [`${APACHE}.Filter`],
  config: defineConfig({}),
  create: () => ({ apply: () => null }),
});

export const hasHeaderKey = definePredicate({
  classes: [`${APACHE}.predicates.HasHeaderKey`],
  config: defineConfig({ name: string({ help: 'Holds for a record with a header of this name.' }) }),
  create: ({ name }) => ({ test: ({ headers }) => headers?.some(({ key }) => key === name) ?? false }),
});

export const recordIsTombstone = definePredicate({
  classes: [`${APACHE}.predicates.RecordIsTombstone`],
  config: defineConfig({}),
  create: () => ({ test: ({ value }) => value === null }),
});

export const topicNameMatches = definePredicate({
  classes: [`${APACHE}.predicates.TopicNameMatches`],
  config: defineConfig({
    pattern: regex("A Java regular expression that must match the topic's whole name."),
  }),
  create({ pattern }) {
    const matches = perName((topic) => pattern.test(topic));
    return { test: ({ topic }) => matches(topic) };
  },
});
