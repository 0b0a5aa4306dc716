import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { parseJson } from '../../../core/data/index.ts';
import { connectClasspath } from '../../servers/connect.ts';

/** One JVM answers all the questions. See Upstream.java. */
export function askUpstream(questions) {
  const flags = ['-Duser.timezone=UTC', '-Duser.language=en', '-Duser.country=US', '-XX:TieredStopAtLevel=1'];
  const { status, stdout, stderr } = spawnSync(
    'java',
    [...flags, '-cp', connectClasspath, path.join(import.meta.dirname, 'Upstream.java')],
    { input: questions.map((each) => JSON.stringify(each)).join('\n'), encoding: 'utf8', maxBuffer: 2 ** 29 },
  );
  if (status !== 0) throw new Error(stderr);
  return stdout.trimEnd().split('\n').map(parseJson);
}
