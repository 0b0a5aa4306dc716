import { type Difference, type Findings, type Report, total } from '../../runtime/verify/report.js';
import { count, plural, table } from '../output.js';

const MAX_ROWS = 50;

export function describeReport(name: string, report: Report): string {
  const { compared, differences, deadLetters, notes, repair } = report;
  const read = [
    plural(compared.records, 'record'),
    compared.entries > 0 && `${count(compared.entries)} in the destination`,
    compared.files > 0 && plural(compared.files, 'file'),
    compared.sourceRows > 0 && plural(compared.sourceRows, 'source row'),
  ].filter(Boolean);
  const parts = [`Compared: ${read.join(', ')}.`];
  if (repair && total(repair.found) > 0) {
    const { found, written, appended, removed } = repair;
    const done = `${count(written)} written again, ${count(appended)} added to the topic, ${count(removed)} removed`;
    parts.push(`Found ${counts(found)}:\n${listing(found)}`, `Repair: ${done}.`);
  }
  if (!report.matches)
    parts.push(`${repair ? 'Still ' : ''}${counts(differences)}:\n${listing(differences)}`);
  if (deadLetters.count > 0) {
    const rows = deadLetters.listed
      .slice(0, MAX_ROWS)
      .map(({ topic, partition, offset, reason = '' }) => [`${topic}-${partition} offset ${offset}`, reason]);
    parts.push(
      `Set aside as bad, and not counted as differences: ${count(deadLetters.count)}\n${table(rows)}`,
    );
  }
  return [...parts, ...notes, verdict(name, report)].join('\n\n');
}

function verdict(name: string, { matches, differences, repair, rebuild }: Report): string {
  if (rebuild) {
    const { alias, into, previous, swapped, offsets } = rebuild;
    if (!swapped) return `Index ${into} does not match, so alias ${alias} was not moved.`;
    const places = offsets.map(({ topic, partition, offset }) => `${topic}-${partition} at ${offset}`);
    const kept = previous.length > 0 ? ` Kept: ${previous.join(', ')}, as of ${places.join(', ')}.` : '';
    return `Alias ${alias} now points to ${into}.${kept}`;
  }
  if (matches) return `${name} matches.`;
  const cures = [
    !repair && differences.missing + differences.different > 0 && ' To mend it, add --repair.',
    !repair?.removed && differences.extra > 0 && ' To remove extras, add --repair --remove-extras.',
  ];
  return `${name} does not match.${cures.filter(Boolean).join('')}`;
}

function counts({ missing, different, extra }: Findings): string {
  return `${count(missing)} missing, ${count(different)} different and ${count(extra)} extra`;
}

function listing(findings: Findings): string {
  const rows = findings.listed.slice(0, MAX_ROWS).map(row);
  const more = total(findings) - rows.length;
  return (
    table([['KIND', 'IN', 'KEY', 'RECORD', 'DETAIL'], ...rows]) +
    (more > 0 ? `\nand ${count(more)} more` : '')
  );
}

function row(difference: Difference): string[] {
  const {
    kind,
    target = '',
    key = '',
    topic,
    partition,
    offset,
    offsets = [],
    records,
    fields = [],
    detail,
  } = difference;
  const first = offset ?? offsets[0];
  const range = offsets.length > 1 && offsets.length === records ? ` to ${offsets.at(-1)}` : '';
  const details = [
    records !== undefined && plural(records, 'record'),
    ...fields.map(
      ({ name, expected, found }) => `${name} is ${found ?? 'absent'}, not ${expected ?? 'absent'}`,
    ),
    detail,
  ];
  return [
    kind,
    difference.in === 'topic' ? 'the topic' : target,
    key,
    topic === undefined
      ? ''
      : `${topic}-${partition}${first === undefined ? '' : ` offset ${first}${range}`}`,
    details.filter(Boolean).join('; '),
  ];
}
