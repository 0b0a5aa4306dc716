const MAX_NAMES = 10_000;
/** No topic's name is longer than 249 characters; what is longer came from a record. */
const MAX_NAME_LENGTH = 256;

/** Wraps a function of a topic's or table's name so that it runs once for each name, within a bound. */
export function perName<T>(derive: (name: string) => T): (name: string) => T {
  const derived = new Map<string, { readonly result: T }>();
  return (name) => {
    const known = derived.get(name);
    if (known) return known.result;
    const result = derive(name);
    if (derived.size >= MAX_NAMES) derived.clear();
    if (name.length <= MAX_NAME_LENGTH) derived.set(name, { result });
    return result;
  };
}
