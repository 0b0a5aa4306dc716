/** Hours east of Greenwich. Names that stand for several zones, such as IST, are left out. */
const NAMED = new Map(
  Object.entries({
    ...{ UTC: 0, GMT: 0, 'COORDINATED UNIVERSAL TIME': 0, 'GREENWICH MEAN TIME': 0 },
    ...{
      EST: -5,
      EDT: -4,
      CST: -6,
      CDT: -5,
      MST: -7,
      MDT: -6,
      PST: -8,
      PDT: -7,
      AKST: -9,
      AKDT: -8,
      HST: -10,
    },
    ...{ WET: 0, WEST: 1, BST: 1, CET: 1, CEST: 2, EET: 2, EEST: 3, MSK: 3, SAST: 2, BRT: -3 },
    ...{ JST: 9, KST: 9, HKT: 8, SGT: 8, AWST: 8, ACST: 9.5, AEST: 10, AEDT: 11, NZST: 12, NZDT: 13 },
  }),
);

/** An offset in any of Java's forms, or a name. */
export const ZONE = new RegExp(
  `(?:GMT|UTC)?[+-](?:\\d\\d(?::?\\d\\d)?|\\d(?::\\d\\d)?)|${[...NAMED.keys()].join('|')}|Z`,
  'iy',
);

/** Minutes east of Greenwich, of text that `ZONE` matched. NaN for an offset that cannot be. */
export function offsetOf(zone: string): number {
  const [, sign, hours, minutes = 0] = /([+-])(\d\d?):?(\d\d)?$/.exec(zone) ?? [];
  if (!sign) return (NAMED.get(zone.toUpperCase()) ?? 0) * 60;
  if (Number(hours) > 23 || Number(minutes) > 59) return NaN;
  return (Number(hours) * 60 + Number(minutes)) * (sign === '-' ? -1 : 1);
}
