import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { kafkaClasspath, runKafkaTool } from '../../servers/kafka.ts';
import { START } from '../../support/log.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { batch, portWithTopic } from './requests.ts';

async function tool(name, address, args) {
  const { code, stdout, stderr } = await runKafkaTool(
    name,
    `--bootstrap-server ${address} ${args}`.split(' '),
  );
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

describe.skipIf(!kafkaClasspath)("Kafka's tools", () => {
  it('set, describe and remove quotas', async () => {
    const { address } = await portWithTopic();
    const configs = (args) => tool('configs', address, `--entity-type clients ${args}`);
    await configs('--entity-default --alter --add-config consumer_byte_rate=1000');
    await configs('--entity-name etl --alter --add-config producer_byte_rate=2000,consumer_byte_rate=3000');
    await configs('--entity-name etl --alter --delete-config consumer_byte_rate');
    const described = await configs('--describe');
    expect(described).toMatch(/default client-id are consumer_byte_rate=1000.0\n/);
    expect(described).toMatch(/'etl' are producer_byte_rate=2000.0\n/);
  });

  it.each([
    ['PLAIN', 'plain.PlainLoginModule'],
    ['SCRAM-SHA-512', 'scram.ScramLoginModule'],
  ])('log in by %s', async (mechanism, module) => {
    const { address } = await portWithTopic({ 'sasl.users': 'app:secret' });
    const file = `${tempDir()}/client.properties`;
    const jaas = `org.apache.kafka.common.security.${module} required username="app" password="secret";`;
    fs.writeFileSync(
      file,
      `security.protocol=SASL_PLAINTEXT\nsasl.mechanism=${mechanism}\nsasl.jaas.config=${jaas}\n`,
    );
    expect(await tool('get-offsets', address, `--topic t --command-config ${file}`)).toBe('t:0:0\nt:1:0\n');
  });

  it('find the newest record', async () => {
    const { address, client } = await portWithTopic();
    await client.send(batch([1, 9, 5].map((time) => ['x', START + time])));
    expect(await tool('get-offsets', address, '--topic-partitions t:0 --time max-timestamp')).toBe('t:0:1\n');
  });
});
