import { splitList } from '../../../sdk/index.js';

type Scope = 'topic' | 'source' | 'either';

/** For each topic or table, the fields that are named. None means all. */
export type Rules = Readonly<Record<Scope, ReadonlyMap<string, ReadonlySet<string>>>>;

/** A rule with no scope has that of the rule before it. */
export function parseRules(text: string): Rules {
  const named = (): Map<string, Set<string>> => new Map();
  const rules = { topic: named(), source: named(), either: named() };
  let scope: Scope = 'either';
  for (const item of splitList(text)) {
    const parts = item.split(':').map((part) => part.trim());
    const [first] = parts;
    const isScoped = parts.length > 1 && (first === 'topic' || first === 'source');
    if (isScoped) scope = first;
    const [name, field, ...rest] = isScoped ? parts.slice(1) : parts;
    if (!name || field === '' || rest.length > 0)
      throw new Error(
        `"${item}" is not source:table, topic:name or a bare name, with perhaps :field after it.`,
      );
    const fields = rules[scope].get(name) ?? new Set();
    rules[scope].set(name, field === undefined ? fields : fields.add(field));
  }
  return rules;
}

/** Undefined where no rule names the topic or the table. */
export function fieldsNamed(rules: Rules, topic: string, table: string): ReadonlySet<string> | undefined {
  return (
    rules.topic.get(topic) ?? rules.source.get(table) ?? rules.either.get(topic) ?? rules.either.get(table)
  );
}
