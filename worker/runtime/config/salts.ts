// Debezium's `column.mask.hash.<algorithm>.with.salt.<salt>` has its secret in the key.
import type { Problem, RawConfig } from '../../../core/sdk/index.js';
import { MASK, REFERENCE } from './notation.js';

const SALTED_KEY = /^(.*?\.with\.salt\.)(.+)$/s;

export function saltIn(key: string): string | undefined {
  return SALTED_KEY.exec(key)?.[2];
}

/** A key with no salt stays as it is. */
export function withSalt(key: string, salt: string): string {
  const stem = SALTED_KEY.exec(key)?.[1];
  return stem === undefined ? key : stem + salt;
}

/** A reference is no secret. */
export function withoutSalt(key: string): string {
  return saltIn(key)?.replace(REFERENCE, '') ? withSalt(key, MASK) : key;
}

/** Keys that differ only in their salts are numbered, in the order of their values. */
export function maskSalts(config: RawConfig): RawConfig {
  const entries = Object.entries(config);
  const salted = entries.filter(([key]) => withoutSalt(key) !== key).sort(([, a], [, b]) => (a < b ? -1 : 1));
  const [shown, counts] = [new Map<string, string>(), new Map<string, number>()];
  for (const [key] of salted) {
    const masked = withoutSalt(key);
    const count = (counts.get(masked) ?? 0) + 1;
    counts.set(masked, count);
    shown.set(key, count === 1 ? masked : `${masked}${count}`);
  }
  return Object.fromEntries(entries.map(([key, text]) => [shown.get(key) ?? key, text]));
}

/** Of several salts, a mask stands for the one with the same columns: a wrong guess would change every hash. */
export function restoreSalts(sent: RawConfig, stored: RawConfig): { config: RawConfig; problems: Problem[] } {
  const problems: Problem[] = [];
  const salted = Object.keys(stored).map((key) => ({ key, masked: withoutSalt(key) }));
  const taken = new Set(Object.keys(sent));
  const entries = Object.entries(sent).map(([key, text]): [string, string] => {
    if (!saltIn(key)?.includes(MASK)) return [key, text];
    const wanted = withoutSalt(key);
    const alike = salted.filter(({ masked }) => masked === wanted);
    const original = alike.find(
      (each) => !taken.has(each.key) && (alike.length === 1 || stored[each.key] === text),
    );
    if (original) taken.add(original.key);
    else problems.push({ key, message: `has the mask ${MASK} in place of a salt. Send the whole key.` });
    return [original?.key ?? key, text];
  });
  return { config: Object.fromEntries(entries), problems };
}
