import type { DoctorReport, Finding } from '../../runtime/doctor/report.js';
import { call, messageOf } from '../api.js';
import { type Child, fill, h } from '../dom.js';
import { duration } from '../figures.js';
import { links } from '../links.js';
import { button } from '../parts/actions.js';
import { badge, card, empty, heading, link, notice, padded } from '../parts/layout.js';

function findingCard({ check, severity, subject: { kind, name }, cause, cure, commands }: Finding): Child {
  const title = check.charAt(0).toUpperCase() + check.slice(1).replaceAll('-', ' ');
  return card(
    [severity === 'critical' ? badge('bad', 'Critical') : badge('warn', 'Warning'), ` ${title}`],
    padded(
      h('p', {}, cause),
      h('p', {}, h('strong', {}, 'Cure: '), cure),
      commands.length > 0 && h('pre', {}, commands.join('\n')),
    ),
    h('span', { class: 'quiet' }, `${kind} `, kind === 'disk' ? name : link(links[kind](name), name)),
  );
}

export function doctorPage(): Child {
  const body = h('div', { class: 'stack', 'aria-live': 'polite' });
  const alone = (title: string, advice: string): Child =>
    h('section', { class: 'card' }, empty(title, advice));
  const examine = async (): Promise<void> => {
    fill(body, alone('Examining…', 'It watches for a few seconds to see trends.'));
    try {
      const { findings, problems, watchedSeconds } = await call<DoctorReport>('GET', '/doctor');
      fill(
        body,
        problems.map((problem) => notice('warn', problem)),
        findings.length > 0
          ? findings.map(findingCard)
          : alone('No findings', `Trends cover the last ${duration(watchedSeconds)}.`),
      );
    } catch (error) {
      fill(body, notice('bad', messageOf(error)));
    }
  };
  const again = button('Check again', examine);
  again.click();
  return [
    heading('Doctor', 'Looks at lag, retention, partitions, disks and durability for trouble ahead', again),
    body,
  ];
}
