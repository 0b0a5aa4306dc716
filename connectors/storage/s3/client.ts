import { S3Client, type S3ClientConfig } from '@aws-sdk/client-s3';
import * as providers from '@aws-sdk/credential-providers';
import { ConfiguredRetryStrategy } from '@smithy/core/retry';
import { HttpProxyAgent, HttpsProxyAgent } from 'hpagent';
import type { KeySource, S3Options } from '../location.js';

/** The SDK's default is to wait for ever on a silent server. */
const TIMEOUTS = { connectionTimeout: 10_000, socketTimeout: 120_000 };
const MAX_BACKOFF_MS = 20_000;

// The SDK is pinned to a release for Node 20, so its notice about later releases is nothing that a user can act on.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

type Credentials = NonNullable<S3ClientConfig['credentials']>;

export function s3Client(options: S3Options): S3Client {
  const { endpoint, region, role, proxyUrl, retries = 3, retryBackoffMs = 200 } = options;
  const requestHandler = { ...TIMEOUTS, ...(proxyUrl === undefined ? {} : proxyAgents(proxyUrl)) };
  const keys = keysFrom(options.keys ?? { kind: 'default' });
  const credentials = role
    ? providers.fromTemporaryCredentials({
        masterCredentials: keys,
        params: { RoleArn: role.arn, RoleSessionName: role.sessionName, ExternalId: role.externalId },
        clientConfig: { region: role.region ?? region, requestHandler },
      })
    : keys;
  const backoff = (attempt: number): number =>
    Math.min(retryBackoffMs * 2 ** (attempt - 1), MAX_BACKOFF_MS) * (0.5 + Math.random() / 2);
  return new S3Client({
    endpoint,
    region,
    credentials,
    requestHandler,
    forcePathStyle: options.pathStyle,
    useAccelerateEndpoint: options.accelerated,
    followRegionRedirects: endpoint === undefined,
    retryStrategy: new ConfiguredRetryStrategy(retries + 1, backoff),
    expectContinueHeader: false,
    // Other vendors' stores refuse the checksums that the SDK would add.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
  });
}

function proxyAgents(proxy: string): { httpAgent: HttpProxyAgent; httpsAgent: HttpsProxyAgent } {
  const options = { proxy, keepAlive: true, timeout: TIMEOUTS.socketTimeout };
  return { httpAgent: new HttpProxyAgent(options), httpsAgent: new HttpsProxyAgent(options) };
}

function keysFrom(source: KeySource): Credentials {
  switch (source.kind) {
    case 'given':
      return { accessKeyId: source.id, secretAccessKey: source.secret, sessionToken: source.token };
    case 'default':
      return providers.fromNodeProviderChain();
    case 'environment':
      return providers.fromEnv();
    case 'profile':
      return providers.fromIni();
    case 'instance':
      return providers.fromInstanceMetadata();
    case 'container':
      return providers.fromContainerMetadata();
    case 'web-identity':
      return providers.fromTokenFile();
  }
}
