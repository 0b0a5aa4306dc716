/** MariaDB's types that the binlog holds as bytes and a query returns as text, each written as the server would. */
export const FIXED_TYPES: ReadonlyMap<
  string,
  { readonly bytes: number; readonly text: (value: Buffer) => string }
> = new Map([
  ['uuid', { bytes: 16, text: uuidText }],
  ['inet4', { bytes: 4, text: (value: Buffer) => value.join('.') }],
  ['inet6', { bytes: 16, text: inet6Text }],
]);

export function uuidText(value: Buffer): string {
  const hex = value.toString('hex');
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

/** The first of the longest runs of zeros is left out, though it be of one group. */
function inet6Text(value: Buffer): string {
  const groups = Array.from({ length: 8 }, (_, at) => value.readUInt16BE(at * 2).toString(16));
  let [start, length] = [0, 0];
  for (let at = 0, run = 0; at < groups.length; at++) {
    run = groups[at] === '0' ? run + 1 : 0;
    if (run > length) [start, length] = [at - run + 1, run];
  }
  if (length === 0) return groups.join(':');
  if (start === 0 && (length === 6 || (length === 5 && groups[5] === 'ffff')))
    return `::${length === 5 ? 'ffff:' : ''}${value.subarray(12).join('.')}`;
  return `${groups.slice(0, start).join(':')}::${groups.slice(start + length).join(':')}`;
}
