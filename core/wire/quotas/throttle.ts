import type { Context } from '../context.js';
import type { QuotaKey } from './quotas.js';

/**
 * Charges the client, and returns the throttle time for its response. As in Kafka the response goes at once, and
 * the connection is muted for that time in case the client does not wait by itself.
 */
export function throttle(key: QuotaKey, bytes: number, { listener, clientId, channel }: Context): number {
  const throttleTimeMs = listener.quotas.charge(key, clientId, bytes);
  channel.mute(throttleTimeMs);
  return throttleTimeMs;
}
