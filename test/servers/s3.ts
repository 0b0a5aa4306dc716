import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import {
  CreateBucketCommand,
  GetObjectCommand,
  paginateListObjectsV2,
  PutObjectCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import { freePort, handOver, serverDir, startServer } from './process.ts';
import { fromCondaForge, missing } from './programs.ts';

// For this process and the workers that it starts: no test may ask a cloud's metadata service for keys.
process.env.AWS_EC2_METADATA_DISABLED = 'true';

const prefix = fromCondaForge('seaweedfs', ['seaweedfs']);
export const noS3 = missing('SeaweedFS (installed through micromamba)', prefix);

const KEYS = { accessKeyId: 'test-key', secretAccessKey: 'test-secret' };

/** SeaweedFS on free loopback ports. `flags` are its own, such as a port for its Iceberg catalog. */
export async function startS3(flags: Record<string, string | number> = {}) {
  const dir = serverDir('s3');
  const credentials = [{ accessKey: KEYS.accessKeyId, secretKey: KEYS.secretAccessKey }];
  const identity = { name: 'test', credentials, actions: ['Admin', 'Read', 'Write', 'List', 'Tagging'] };
  fs.writeFileSync(path.join(dir, 's3.json'), JSON.stringify({ identities: [identity] }));
  handOver(dir);

  const ports = {};
  for (const part of ['s3', 'master', 'volume', 'filer']) {
    for (const name of [`${part}.port`, `${part}.port.grpc`]) ports[name] = await freePort();
  }
  const settings = {
    dir,
    ip: '127.0.0.1',
    'ip.bind': '127.0.0.1',
    'master.telemetry': false,
    'master.peers': 'none',
    'master.volumeSizeLimitMB': 64,
    'volume.max': 400,
    'volume.minFreeSpace': 0,
    'filer.localSocket': path.join(dir, 'filer.sock'),
    s3: true,
    's3.config': 's3.json',
    's3.localSocket': path.join(dir, 's3.sock'),
    's3.port.iceberg': 0,
    ...ports,
    ...flags,
  };
  const url = `http://127.0.0.1:${ports['s3.port']}`;
  const client = new S3Client({
    endpoint: url,
    region: 'us-east-1',
    forcePathStyle: true,
    credentials: KEYS,
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
  });

  /** A new bucket, with the connector settings that reach it and a reader that is not the product's. */
  async function bucket() {
    const Bucket = `b-${randomUUID()}`;
    await client.send(new CreateBucketCommand({ Bucket }));
    const read = async (Key: string) =>
      Buffer.from(
        await (await client.send(new GetObjectCommand({ Bucket, Key }))).Body.transformToByteArray(),
      );
    async function keys(): Promise<string[]> {
      const found = [];
      for await (const page of paginateListObjectsV2({ client }, { Bucket })) {
        found.push(...(page.Contents ?? []).map(({ Key }) => Key));
      }
      return found;
    }
    const config = {
      'store.url': url,
      's3.bucket.name': Bucket,
      's3.region': 'us-east-1',
      'aws.access.key.id': KEYS.accessKeyId,
      'aws.secret.access.key': KEYS.secretAccessKey,
    };
    return { name: Bucket, config, keys, read };
  }

  const args = ['server', ...Object.entries(settings).map(([name, value]) => `-${name}=${value}`)];
  const halt = await startServer(path.join(prefix, 'bin/weed'), args, {
    cwd: dir,
    env: { HOME: dir, WEED_MASTER_VOLUME_GROWTH_COPY_1: '1', WEED_S3_SSE_KEY: 'test-only' },
    ready: async () =>
      client.send(
        new PutObjectCommand({ Bucket: (await bucket()).name, Key: 'ready', Body: Buffer.alloc(4096) }),
      ),
  });
  return {
    url,
    credentials: KEYS,
    client,
    bucket,
    async stop() {
      client.destroy();
      await halt();
      fs.rmSync(dir, { recursive: true, force: true });
    },
  };
}
