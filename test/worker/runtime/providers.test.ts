import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { reviewWorkerConfig } from '../../../dist/worker/runtime/config/check-worker.js';
import { loadPlugins } from '../../../dist/worker/runtime/config/plugins.js';
import {
  maskSecrets,
  redactor,
  restoreSecrets,
  secretsOf,
} from '../../../dist/worker/runtime/config/secrets.js';
import { validateConnector } from '../../../dist/worker/runtime/config/validate.js';
import { headrace, runWorker, writeConfigs } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';
import { startWorker } from '../../support/worker.ts';

const ALL = { 'config.providers': 'env,file,directory' };
const tail = { name: 'in', 'connector.class': 'FileStreamSource', file: 'in.txt', topic: 't' };
const plugins = await loadPlugins([new URL('../../support/plugins/scripted-steps.js', import.meta.url).href]);
const validate = (own, worker: object = ALL, options?) =>
  validateConnector({ ...tail, ...own }, plugins, worker, options);

function folderWith(files: Record<string, string | Buffer>): string {
  const dir = tempDir();
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    fs.writeFileSync(path.join(dir, name), content);
  }
  return dir;
}

function setEnv(name: string, value: string): void {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

describe('references', () => {
  it('are filled in from each provider, once, wherever they stand in a value', () => {
    setEnv('HEADRACE_PART', '$&${env:HOME}');
    const dir = folderWith({ db: '\uFEFF# note\r\nmy\\:key : gr\\u00f6ß\\\r\n   e\r\n', name: 'last\r\n' });
    const { resolved, errors } = validate({
      file: `/\${env:HEADRACE_PART}/\${file:${dir}/db:my:key}/\${directory:${dir}:name}.\${topic}`,
    });
    expect([resolved.file, errors]).toEqual(['/$&${env:HOME}/größe/last.${topic}', []]);
  });

  it('go by the name that the worker gives a class', () => {
    setEnv('APP_TOPIC', 'orders');
    setEnv('OTHER_APP_TOPIC', 'payroll');
    const worker = {
      'config.providers': 'vars',
      'config.providers.vars.class': 'org.apache.kafka.common.config.provider.EnvVarConfigProvider',
      'config.providers.vars.param.allowlist.pattern': 'APP_.*',
    };
    expect(validate({ topic: '${vars:APP_TOPIC}' }, worker).resolved.topic).toBe('orders');
    expect(validate({ topic: '${vars:OTHER_APP_TOPIC}' }, worker).errors).toEqual([
      { key: 'topic', message: expect.stringContaining('config.providers.vars.param.allowlist.pattern') },
    ]);
  });

  it.each([
    ['${env:HOME}', {}, /Add env to config.providers/],
    ['${vault:db:size}', ALL, /"vault", which is not turned on/],
    ['${env:HEADRACE_UNSET}', ALL, /HEADRACE_UNSET is not set/],
    ['${env:toString}', ALL, /toString is not set/],
    ['${file:DIR/absent:size}', ALL, /absent does not exist/],
    ['${file:DIR/db:constructor}', ALL, /has no key "constructor"/],
    ['${file:DIR/huge:size}', ALL, /is over 1048576 bytes/],
    ['${file:DIR/pipe:size}', ALL, /is not a regular file/],
    ['${file:size}', ALL, /needs a file and a key/],
    ['${directory:DIR/sub:../db}', ALL, /needs a folder and a file's name/],
  ])('make %s one error, and elsewhere a warning beside the other errors', (reference, worker, reason) => {
    const dir = folderWith({ db: 'a=b', huge: Buffer.alloc(2 ** 20 + 1, 'a') });
    execFileSync('mkfifo', [path.join(dir, 'pipe')]);
    const own = { 'batch.size': reference.replace('DIR', dir) };
    const problem = { key: 'batch.size', message: expect.stringMatching(reason) };
    expect(validate(own, worker).errors).toEqual([problem]);
    expect(validate({ ...own, 'tasks.max': '0' }, worker, { elsewhere: true })).toMatchObject({
      errors: [{ key: 'tasks.max' }],
      warnings: [problem],
    });
  });

  it('need not resolve in a key that does nothing, nor in text that only looks like one', () => {
    const { errors, warnings } = validate(
      { 'producer.override.sasl.jaas.config': '${file:/absent:jaas}', file: '/logs/${day:yyyy}' },
      {},
    );
    expect([errors, warnings.map(({ key }) => key)]).toEqual([
      [],
      ['file', 'producer.override.sasl.jaas.config'],
    ]);
  });

  it('cannot leave allowed.paths, though links within it are followed', () => {
    const dir = folderWith({ 'safe/..data/db': 'k=inside', 'safe-not/db': 'k=outside' });
    fs.symlinkSync('..data/db', `${dir}/safe/db`);
    fs.symlinkSync('../safe-not/db', `${dir}/safe/leak`);
    fs.symlinkSync('../safe-not', `${dir}/safe/door`);
    const worker = {
      ...ALL,
      'config.providers.file.param.allowed.paths': `${dir}/safe`,
      'config.providers.directory.param.allowed.paths': `${dir}/safe`,
    };
    expect(validate({ topic: `\${file:${dir}/safe/db:k}` }, worker).resolved.topic).toBe('inside');
    for (const way of [
      'safe-not/db',
      'safe/../safe-not/db',
      'safe/leak',
      'safe/door/db',
      'safe/door/absent',
    ]) {
      const file = `${dir}/${way}`;
      for (const topic of [
        `\${file:${file}:k}`,
        `\${directory:${path.dirname(file)}:${path.basename(file)}}`,
      ])
        expect(validate({ topic }, worker).errors).toEqual([
          { key: 'topic', message: expect.stringContaining('is outside') },
        ]);
    }
  });

  it.each([
    [{ 'config.providers': 'vault' }, 'config.providers.vault.class'],
    [
      { 'config.providers': 'v', 'config.providers.v.class': 'com.example.Vault' },
      'config.providers.v.class',
    ],
    [
      { ...ALL, 'config.providers.file.param.allowed.paths': 'secrets' },
      'config.providers.file.param.allowed.paths',
    ],
    [
      { ...ALL, 'config.providers.file.param.allowed.path': '/run' },
      'config.providers.file.param.allowed.path',
    ],
    [{ 'num.partitions': '${env:HOME}' }, 'num.partitions'],
  ])('make the worker config %j invalid', async (config, key) => {
    expect((await reviewWorkerConfig(config)).errors).toMatchObject([{ key }]);
  });
});

describe('what a provider gave', () => {
  it('is in no error, whole or in pieces, and plain words and small numbers stay readable', () => {
    const dir = folderWith({ db: 'a=Planted One, second planted\nn=1\nb=true\nport=5432' });
    const from = (key: string) => `\${file:${dir}/db:${key}}`;
    const bad = validate({
      'tasks.max': from('a'),
      transforms: from('a'),
      'errors.tolerance': `x${from('a')}`,
    });
    expect(bad.errors.length).toBeGreaterThan(2);
    expect(JSON.stringify(bad.errors)).not.toMatch(/planted/i);
    const { secrets } = validate({
      'tasks.max': from('n'),
      'errors.log.enable': from('b'),
      topic: from('port'),
    });
    expect(redactor(secrets)('1 row is true at db:5432, offset 154321')).toBe(
      '1 row is true at db:********, offset 154321',
    );
  });

  it("reaches the task, also through the worker's converter, and is masked in its status and log", async () => {
    const dir = folderWith({ pin: 'planted-pin', word: 'planted-word' });
    const { config } = await reviewWorkerConfig({
      ...ALL,
      'value.converter': 'org.apache.kafka.connect.storage.StringConverter',
      'value.converter.refuses': `\${directory:${dir}:word}`,
    });
    const w = await startWorker({ ...config, 'value.converter': 'Scripted' });
    await w.produce('t', { value: Buffer.from('planted-word') });
    await w.sink('s', {
      'value.converter.pin': `\${directory:${dir}:pin}`,
      'errors.log.include.messages': 'true',
    });
    const { trace } = await w.taskIn('s', 'FAILED');
    expect(trace).toContain('value "********"): cannot convert with ********');
    expect(w.logs.join()).not.toContain('planted');
  });

  it('is neither stored nor shown over REST, and is read again on a restart', async () => {
    const dir = folderWith({
      'in.txt': 'one\n',
      'worker.properties': 'config.providers=file,env\nnum.partitions=${env:PARTS}',
    });
    const file = `\${file:${dir}/paths:out}`;
    fs.writeFileSync(`${dir}/paths`, `out=${dir}/planted-1`);
    const folder = writeConfigs(dir, {
      in: { ...tail, file: `${dir}/in.txt` },
      out: { 'connector.class': 'FileStreamSink', topics: 't', file },
    });
    const w = await runWorker(
      [folder, '--data-dir', `${dir}/data`, '--worker-config', `${dir}/worker.properties`],
      {
        env: { ...process.env, PARTS: '3' },
      },
    );
    const holds = (name: string, text: string) =>
      fs.existsSync(`${dir}/${name}`) && fs.readFileSync(`${dir}/${name}`, 'utf8') === text;
    await until('the first file', () => holds('planted-1', 'one\n'));
    fs.writeFileSync(`${dir}/paths`, `out=${dir}/planted-2`);
    await fetch(`${w.url}/connectors/out/restart?includeTasks=true`, { method: 'POST' });
    await until('the second file', () => fs.existsSync(`${dir}/planted-2`));

    const shown = await Promise.all(
      ['?expand=info&expand=status', '/out/config', '/out/tasks'].map((route) =>
        w.get(`/connectors${route}`),
      ),
    );
    expect(shown[1].file).toBe(file);
    const { stderr } = await w.kill('SIGTERM');
    const stored = fs.readFileSync(`${dir}/data/__connect_configs-0/${'0'.repeat(20)}.log`, 'latin1');
    expect(stored).toContain(file);
    expect(JSON.stringify([shown, stderr, stored])).not.toContain('planted');
    expect(fs.existsSync(`${dir}/data/t-2`)).toBe(true);
  });

  it('is needed to run a config, but not to validate it', async () => {
    const dir = tempDir();
    const folder = writeConfigs(dir, { in: { ...tail, file: '${file:/absent/paths:in}' } });
    const [checked, run] = await Promise.all([
      headrace(['validate', folder]),
      headrace(['run', folder, '--once', '--data-dir', `${dir}/data`]),
    ]);
    expect([checked.code, run.code]).toEqual([0, 2]);
    expect(checked.stdout).toMatch(/warning +file: .*Add file to config.providers/);
    expect(run.stderr).toMatch(/error +file: .*Add file to config.providers/);
  });
});

describe('masks', () => {
  const steps = { transforms: 'a.b', 'transforms.a.b.type': 'Scripted', 'value.converter': 'Scripted' };

  it.each([
    ['transforms.a.b.pin', 'hunter2', '********'],
    ['value.converter.pin', 'hunter2', '********'],
    ['key.converter.pin', 'hunter2', '********'],
    ['value.converter.basic.auth.user.info', 'app:hunter2', '********'],
    [
      'key.converter.schema.registry.url',
      'https://app:hunter2@a,https://b:hunter3@b',
      'https://app:********@a,https://b:********@b',
    ],
    ['database.password', '${file:/run/db:password}', '${file:/run/db:password}'],
    ['database.password', 'hunter2${env:REST}', '********'],
    ['key.converter.basic.auth.user.info', '${env:USER}:${env:PASS}', '${env:USER}:${env:PASS}'],
    [
      'url',
      'db://${env:USER}:hunter2@host?password=${file:/a:b}',
      'db://${env:USER}:********@host?password=${file:/a:b}',
    ],
  ])('show %s=%s as %s, and give it back', (key, text, shown) => {
    const config = { ...steps, [key]: text };
    const masked = maskSecrets(undefined, config, plugins);
    expect(masked).toEqual({ ...steps, [key]: shown });
    expect(restoreSecrets(undefined, masked, config, plugins)).toEqual({ config, problems: [] });
  });

  it("hide a hash's salt in messages", () => {
    const own = { 'column.mask.hash.SHA-256.with.salt.pepper': 'a.b.c' };
    expect(JSON.stringify(validate(own).warnings)).toMatch(/with\.salt\.\*{8}"/);
    expect(redactor(secretsOf(undefined, own))(`bad (${Object.keys(own)})`)).not.toContain('pepper');
  });
});
