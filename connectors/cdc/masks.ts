import { createHash } from 'node:crypto';
import { FatalError, type Schema, type Value } from '../../core/sdk/index.js';
import { matchesAny, type NamePattern, parsePatterns } from './setting-syntax.js';
import type { CaptureSettings } from './settings.js';
import type { Column } from './table.js';

const MAX_MASK_LENGTH = 2 ** 20;

/** Java's names for the digests that OpenSSL has too. */
const DIGESTS = new Map(
  [
    'MD5',
    'SHA-1',
    'SHA-224',
    'SHA-256',
    'SHA-384',
    'SHA-512',
    'SHA-512/224',
    'SHA-512/256',
    'SHA3-224',
    'SHA3-256',
    'SHA3-384',
    'SHA3-512',
  ].map((name) => [name, name.replace(/^SHA-/, 'SHA').replace('/', '-')]),
);

export interface LengthRule {
  readonly columns: readonly NamePattern[];
  readonly length: number;
}

export interface HashRule {
  readonly columns: readonly NamePattern[];
  readonly digest: string;
  readonly salt: string;
  /** The first version hashes the text as Java serialises it, and the second its UTF-8. */
  readonly serialised: boolean;
}

export function lengthRule(columns: string, length = ''): LengthRule {
  if (Number(length) > MAX_MASK_LENGTH) throw new Error(`names a length over ${MAX_MASK_LENGTH}.`);
  return { columns: parsePatterns(columns), length: Number(length) };
}

export function hashRule(columns: string, version = '', algorithm = '', salt = ''): HashRule {
  const digest = DIGESTS.get(algorithm.toUpperCase());
  if (!digest)
    throw new Error(
      `names the algorithm "${algorithm}", which is not one of ${[...DIGESTS.keys()].join(', ')}.`,
    );
  return { columns: parsePatterns(columns), digest, salt, serialised: version === '' };
}

/** Whether any rule hides or cuts the column of this full name. */
export function isMasked(settings: CaptureSettings, name: string): boolean {
  const rules = [
    ...settings['column.mask.with.<n>.chars'],
    ...settings['column.mask.hash.[v2.]<algorithm>.with.salt.<salt>'],
    ...settings['column.truncate.to.<n>.chars'],
  ];
  return rules.some(({ columns }) => matchesAny(columns, name));
}

export interface Mask {
  readonly parameters: Readonly<Record<string, string>>;
  readonly apply: (value: Value) => Value;
}

/** What hides a column's values, if anything does. Hiding outranks cutting, which would leave part of the value. */
export function maskFor(
  settings: CaptureSettings,
  name: string,
  column: Column,
  schema: Schema,
): Mask | undefined {
  const applies = ({ columns }: LengthRule | HashRule): boolean => matchesAny(columns, name);
  const stars = settings['column.mask.with.<n>.chars'].find(applies);
  const hash = settings['column.mask.hash.[v2.]<algorithm>.with.salt.<salt>'].find(applies);
  if ((stars ?? hash) && schema.type !== 'string') {
    throw new FatalError(
      `Column ${name} is not text, so column.mask cannot hide it. Leave it out with column.exclude.list, or narrow the pattern.`,
    );
  }
  const parameters = { masked: 'true' };
  const { length = -1 } = column.declared;
  if (stars) {
    const text = '*'.repeat(stars.length);
    return { parameters, apply: () => text };
  }
  if (hash) {
    return {
      parameters,
      apply: (value) =>
        typeof value === 'string' ? hashOf(value, hash).slice(0, length > 0 ? length : undefined) : null,
    };
  }
  const cut = settings['column.truncate.to.<n>.chars'].find(applies);
  if (!cut || (length >= 0 && length <= cut.length)) return undefined;
  return {
    parameters: { truncateLength: String(cut.length) },
    apply: (value) => truncated(value, cut.length),
  };
}

/** Half a surrogate pair is not text, so a cut that would leave one drops it. */
function truncated(value: Value, length: number): Value {
  if (value instanceof Uint8Array) return value.subarray(0, length);
  if (typeof value !== 'string' || value.length <= length) return value;
  return value.slice(0, length).replace(/[\ud800-\udbff]$/, '');
}

function hashOf(text: string, { digest, salt, serialised }: HashRule): string {
  return createHash(digest)
    .update(salt)
    .update(serialised ? javaSerialised(text) : text)
    .digest('hex');
}

/** A String in Java's object stream: a header, a length, and each UTF-16 unit in modified UTF-8. */
function javaSerialised(text: string): Buffer {
  const bytes: number[] = [];
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    if (unit > 0 && unit < 0x80) bytes.push(unit);
    else if (unit < 0x800) bytes.push(0xc0 | (unit >> 6), 0x80 | (unit & 0x3f));
    else bytes.push(0xe0 | (unit >> 12), 0x80 | ((unit >> 6) & 0x3f), 0x80 | (unit & 0x3f));
  }
  const [tag, digits] = bytes.length > 0xffff ? ['7c', 16] : ['74', 4];
  return Buffer.concat([
    Buffer.from(`aced0005${tag}${bytes.length.toString(16).padStart(digits, '0')}`, 'hex'),
    Buffer.from(bytes),
  ]);
}
