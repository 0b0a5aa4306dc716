import type { DiskUsage } from '../../../core/cluster/cluster.js';

/** What topics may still take. Undefined where the broker does not say. */
export function roomOn({
  broker,
  freeBytes,
  reserveBytes,
  budgetBytes,
  usedBytes,
}: DiskUsage): number | undefined {
  if (broker !== undefined && freeBytes === 0) return undefined;
  return Math.max(0, Math.min(freeBytes - reserveBytes, (budgetBytes ?? Infinity) - usedBytes));
}
