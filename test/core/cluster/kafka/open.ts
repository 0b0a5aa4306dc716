import { execFileSync } from 'node:child_process';
import { onTestFinished } from 'vitest';
import { KafkaCluster } from '../../../../core/cluster/kafka/kafka-cluster.ts';

export async function openCluster(address: string, config = {}, rest = {}) {
  const settings = { 'bootstrap.servers': address, 'metadata.max.age.ms': '200', ...config };
  const cluster = await KafkaCluster.open({ config: settings, ...rest });
  onTestFinished(() => cluster.close());
  return cluster;
}

export function login(protocol: string, mechanism: string, username: string, password: string) {
  return {
    'security.protocol': protocol,
    'sasl.mechanism': mechanism,
    'sasl.jaas.config': `some.LoginModule required username="${username}" password="${password}";`,
  };
}

/** A certificate for 127.0.0.1 that signs itself, as PEM files. */
export function certificateIn(dir: string) {
  const args =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -nodes -keyout key.pem -out cert.pem';
  execFileSync('openssl', args.split(' '), { cwd: dir, stdio: 'pipe' });
  return { cert: `${dir}/cert.pem`, key: `${dir}/key.pem` };
}
