// Sends large records to the last partition, so that small ones never wait behind them.
// A key whose records vary in size is then in two partitions, with no order between them.
//
//   producer.override.partitioner.options.large.bytes   the size of a large value (default 100000)
export default function bySize({ 'large.bytes': largeBytes = '100000' }, { defaultPartitioner }) {
  if (!/^\d+$/.test(largeBytes)) throw new Error(`large.bytes must be a whole number, not "${largeBytes}"`);
  const usual = defaultPartitioner();
  return (record, partitionCount) => {
    const last = partitionCount - 1;
    return last === 0 || (record.value?.length ?? 0) >= Number(largeBytes) ? last : usual(record, last);
  };
}
