import { BadRecordError, splitList } from '../../core/sdk/index.js';

const MAX_BYTES = 255;
export const MAX_STREAM_PART = 100;
export const NAME_RULE = `An index name is in lower case, at most ${MAX_BYTES} bytes, does not start with _, - or +, and has no space or any of \\/*?"<>|,#:`;

/** A name that breaks these rules could address other indices, or all of them. */
export function isIndexName(name: string): boolean {
  return (
    !/^$|^[-_+]|^\.\.?$|[\\/*?"<>|,#:\s\p{Cc}\p{Cs}]/u.test(name) &&
    name === name.toLowerCase() &&
    Buffer.byteLength(name) <= MAX_BYTES
  );
}

export function indexNameOf(topic: string, overrides: ReadonlyMap<string, string> | undefined): string {
  const name =
    overrides?.get(topic) ??
    topic
      .toLowerCase()
      .slice(0, MAX_BYTES)
      .replace(/^[-_]/, '')
      .replace(/^\.\.?$/, (dots) => 'dot'.repeat(dots.length));
  if (isIndexName(name)) return name;
  throw new BadRecordError(
    `topic ${JSON.stringify(topic)} does not make an index name. ${NAME_RULE}. Give it one in topic.index.map.`,
  );
}

export function parseIndexMap(text: string): ReadonlyMap<string, string> {
  const indices = new Map<string, string>();
  for (const pair of splitList(text)) {
    const [topic, index, ...rest] = pair.split(':').map((part) => part.trim());
    if (!topic || !index || rest.length > 0) throw new Error(`"${pair}" is not of the form topic:index.`);
    if (!isIndexName(index)) throw new Error(`"${index}" is not an index name. ${NAME_RULE}.`);
    if (indices.has(topic)) throw new Error(`topic "${topic}" is listed twice. Keep one.`);
    indices.set(topic, index);
  }
  return indices;
}

/** One of the three parts of a data stream's name, which hyphens keep apart. */
export function parseStreamPart(text: string): string {
  if (text.length <= MAX_STREAM_PART && !text.includes('-') && isIndexName(`a${text}`)) return text;
  throw new Error(
    `"${text}" must be in lower case, at most ${MAX_STREAM_PART} characters, with no space or any of \\/*?"<>|,#:-`,
  );
}
