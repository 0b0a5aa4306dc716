import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import path from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import connector from '../../../connectors/elasticsearch-sink/index.ts';
import { settingsFrom } from '../../../core/sdk/index.ts';
import { missing, onPath } from '../../servers/programs.ts';
import { tempDir } from '../../support/temp-dir.ts';

const noOpenssl = missing('openssl', onPath('openssl'));

it.skipIf(noOpenssl)('trusts a private certificate only when the trust store holds it', async () => {
  const dir = tempDir();
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => path.join(dir, name));
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=search -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'pipe' });
  const server = https.createServer(
    { key: fs.readFileSync(key), cert: fs.readFileSync(cert) },
    (_request, response) =>
      response.setHeader('content-type', 'application/json').end('{"version":{"number":"8.0.0"}}'),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());

  const check = (config) => {
    const settings = settingsFrom(connector.config, {
      'connection.url': `https://127.0.0.1:${server.address().port}`,
      'connection.timeout.ms': '30000',
      ...config,
    });
    return connector.check(settings, {}, new AbortController().signal);
  };
  await expect(check({})).rejects.toThrow(/certificate.*elastic\.https\.ssl\.truststore\.location/);
  await expect(check({ 'elastic.https.ssl.truststore.location': cert })).resolves.toBeUndefined();
});
