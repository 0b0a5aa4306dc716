import { didYouMean } from '../../core/sdk/index.js';

/** An IANA name, or a fixed offset east of Greenwich as `+09:00`. */
export type TimeZone = string;

export const UTC: TimeZone = 'UTC';

/** Reads the forms of Java's ZoneId: `Asia/Tokyo`, `Z`, `+09:00`, `UTC+9`. */
export function parseTimeZone(text: string): TimeZone {
  if (/^(Z|UTC?|GMT|Etc\/UTC)$/i.test(text)) return UTC;
  const [, sign, hours = '', minutes = '00'] =
    /^(?:UTC?|GMT)?([+-])(0?\d|1[0-5])(?::?([0-5]\d))?$/i.exec(text) ?? [];
  if (sign) return `${sign}${hours.padStart(2, '0')}:${minutes}`;
  try {
    const { timeZone } = new Intl.DateTimeFormat('en', { timeZone: text }).resolvedOptions();
    // Databases lack Java's abbreviations, such as JST; and ICU respells some full names in older forms.
    return text.includes('/') ? text : timeZone;
  } catch (cause) {
    const hint = didYouMean(text, Intl.supportedValuesOf('timeZone'));
    throw new Error(`"${text}" is not a time zone such as Europe/Berlin or +02:00.${hint}`, { cause });
  }
}
