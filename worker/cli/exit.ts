export const EXIT = { done: 0, failed: 1, usage: 2 } as const;

/** Wrong usage or an invalid config. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}
