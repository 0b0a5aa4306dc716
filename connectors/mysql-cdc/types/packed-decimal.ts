import type { Cursor } from '../../sql/mysql/cursor.js';

const GROUP_DIGITS = 9;
const BYTES_FOR_DIGITS = [0, 1, 1, 2, 2, 3, 3, 4, 4, 4];

/**
 * Reads the server's binary DECIMAL as plain digits. It holds nine digits in four bytes, with shorter groups at both
 * ends; the first bit is set unless the number is negative, and then every bit is inverted.
 */
export function decimalReader(precision: number, scale: number): (cursor: Cursor) => string {
  const groupsOf = (digits: number): number[] =>
    [digits % GROUP_DIGITS, ...Array<number>(Math.floor(digits / GROUP_DIGITS)).fill(GROUP_DIGITS)].filter(
      Boolean,
    );
  const whole = groupsOf(precision - scale);
  const groups = [...whole, ...groupsOf(scale).reverse()].map((digits, at) => {
    const bytes = BYTES_FOR_DIGITS[digits] ?? 0;
    return {
      digits,
      bytes,
      ones: 256 ** bytes - 1,
      signBit: at === 0 ? 256 ** bytes / 2 : 0,
      isWhole: at < whole.length,
    };
  });
  return (cursor) => {
    const isNegative = (cursor.bytes[cursor.at] ?? 0) < 0x80;
    let before = '';
    let after = '';
    for (const { digits, bytes, ones, signBit, isWhole } of groups) {
      const held = cursor.uintBE(bytes);
      const value = (isNegative ? ones - held : held) - signBit;
      if (!isWhole) after += String(value).padStart(digits, '0');
      else if (before !== '') before += String(value).padStart(digits, '0');
      else if (value > 0) before = String(value);
    }
    return `${isNegative ? '-' : ''}${before || '0'}${scale > 0 ? '.' : ''}${after}`;
  };
}
