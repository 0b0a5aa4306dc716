/**
 * The topics in a consumer's join metadata, or undefined if it is malformed. Every version of Kafka's
 * consumer protocol starts with a 16-bit version and this list.
 */
export function subscribedTopics(metadata: Buffer): Set<string> | undefined {
  if (metadata.length < 6) return undefined;
  const topics = new Set<string>();
  for (let at = 6, left = metadata.readUInt32BE(2); left > 0; left--) {
    const start = at + 2;
    if (start > metadata.length) return undefined;
    at = start + metadata.readUInt16BE(at);
    if (at > metadata.length) return undefined;
    topics.add(metadata.toString('utf8', start, at));
  }
  return topics;
}
