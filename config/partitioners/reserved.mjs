// Keeps the last partition for a few chosen keys, such as one very large customer, and hashes the rest over the others.
//
//   producer.override.partitioner.options.keys   comma-separated keys, as the key converter writes them
export default function reserved({ keys }, { defaultPartitioner }) {
  if (!keys) throw new Error('set producer.override.partitioner.options.keys');
  const chosen = new Set(keys.split(',').map((key) => key.trim()));
  const text = new TextDecoder();
  const usual = defaultPartitioner();
  return (record, partitionCount) => {
    const last = partitionCount - 1;
    return last === 0 || (record.key !== null && chosen.has(text.decode(record.key)))
      ? last
      : usual(record, last);
  };
}
