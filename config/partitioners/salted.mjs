// Spreads each key over several neighbouring partitions, so that one hot key cannot swamp a single reader.
// Order by key is lost, and compaction keeps a last record for the key in each of its partitions.
//
//   producer.override.partitioner.options.spread   partitions for each key (default 4)
export default function salted({ spread = '4' }, { hashKey, defaultPartitioner }) {
  if (!/^[1-9]\d*$/.test(spread)) throw new Error(`spread must be a whole number from 1, not "${spread}"`);
  const withoutKey = defaultPartitioner();
  return (record, partitionCount) => {
    if (record.key === null) return withoutKey(record, partitionCount);
    // A counter would fall into step with keys that take turns, and leave each on one partition.
    const salt = Math.floor(Math.random() * Number(spread));
    return (hashKey(record.key) + salt) % partitionCount;
  };
}
