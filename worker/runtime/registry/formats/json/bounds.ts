import { Decimal, stringifyJson, type Struct, type Value } from '../../../../../core/data/index.js';
import type { Problem } from '../format.js';
import { problem } from '../pairs.js';

const decimalOf = (value: Value | undefined): Decimal | undefined => {
  if (value instanceof Decimal) return value;
  return typeof value === 'number' || typeof value === 'bigint' ? Decimal.parse(String(value)) : undefined;
};

/** Two numbers as integers of one scale. */
function aligned(a: Decimal, b: Decimal): [bigint, bigint] {
  const scale = Math.max(a.scale, b.scale);
  return [a.unscaled * 10n ** BigInt(scale - a.scale), b.unscaled * 10n ** BigInt(scale - b.scale)];
}

const codeOf = (keyword: string): string => keyword.replace(/[A-Z]/g, '_$&').toUpperCase();

/** Draft 4 marks a bound as exclusive with a flag, where later drafts move the number. */
function boundOf(node: Struct, keyword: string): Decimal | undefined {
  if (keyword === 'minimum' && node.exclusiveMinimum === true) return undefined;
  if (keyword === 'maximum' && node.exclusiveMaximum === true) return undefined;
  const flagged = node[keyword] === true && keyword.replace('exclusiveM', 'm');
  return decimalOf(node[flagged || keyword]);
}

/** The bounds, such as `maxLength`, that the reader adds or tightens. */
export function tightened(reader: Struct, writer: Struct, keywords: readonly string[]): Problem[] {
  return keywords.flatMap((keyword) => {
    const [read, written] = [boundOf(reader, keyword), boundOf(writer, keyword)];
    if (!read) return [];
    const [code, at] = [codeOf(keyword), `/${keyword}`];
    if (!written) return problem(`${code}_ADDED`, `only the reader sets it, to ${stringifyJson(read)}`, at);
    const [now, before] = aligned(read, written);
    const detail = `it is ${stringifyJson(read)} in the reader and ${stringifyJson(written)} in the writer`;
    if (keyword === 'multipleOf') {
      if (now !== 0n && before % now === 0n) return [];
      return problem(
        before !== 0n && now % before === 0n ? `${code}_EXPANDED` : `${code}_CHANGED`,
        detail,
        at,
      );
    }
    if (/max/i.test(keyword)) return now < before ? problem(`${code}_DECREASED`, detail, at) : [];
    return now > before ? problem(`${code}_INCREASED`, detail, at) : [];
  });
}
