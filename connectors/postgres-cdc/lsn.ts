import { FatalError } from '../../core/sdk/index.js';

/** A place in the WAL, in bytes. A number holds the first eight petabytes exactly. */
export type Lsn = number;

export const LSN_HIGH = 2 ** 32;

export function parseLsn(text: string): Lsn {
  const [high = '', low = ''] = text.split('/');
  const lsn = parseInt(high, 16) * LSN_HIGH + parseInt(low, 16);
  if (!Number.isSafeInteger(lsn))
    throw new FatalError(`The WAL position ${text} is past 2^53, which is not supported.`);
  return lsn;
}

export function formatLsn(lsn: Lsn): string {
  return `${Math.floor(lsn / LSN_HIGH).toString(16)}/${(lsn % LSN_HIGH).toString(16)}`.toUpperCase();
}
