import type { Command } from 'commander';
import type { DoctorReport, Finding } from '../../runtime/doctor/report.js';
import { type ApiOptions, withApi, withApiOptions } from '../api.js';
import { EXIT } from '../exit.js';
import { plural, printable, show } from '../output.js';

export function addDoctor(program: Command): void {
  withApiOptions(
    program.command('doctor').description('Find what is wrong or soon will be, and say how to cure it.'),
  )
    .option('--seconds <seconds>', 'how long to watch lag and disks for a trend', '5')
    .action((options: ApiOptions & { readonly seconds: string }) =>
      withApi(options, async (api) => {
        const query = `seconds=${encodeURIComponent(options.seconds)}`;
        const report = await api<DoctorReport>('GET', ['doctor'], { query });
        show(options, report, describe);
        if (report.findings.length + report.problems.length > 0) process.exitCode = EXIT.failed;
      }),
    );
}

function describeFinding({ severity, check, subject, cause, cure, commands }: Finding): string {
  const lines = [
    `${severity}: ${check}, ${subject.kind} ${subject.name}`,
    cause,
    cure,
    ...commands.map((line) => `  ${line}`),
  ];
  return lines.join('\n  ');
}

function describe({ findings, problems }: DoctorReport): string {
  const summary = findings.length > 0 ? `${plural(findings.length, 'finding')}.` : 'No findings.';
  return printable([...findings.map(describeFinding), ...problems, summary].join('\n\n'));
}
