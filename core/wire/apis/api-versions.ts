import { ERROR_CODES } from '../../broker/errors.js';
import { defineApi } from '../api.js';
import { frameOf } from '../codec/header.js';
import { array, type Encodable, int16, int32, string } from '../codec/index.js';
import type { Listener } from '../context.js';

const range = { apiKey: int16, minVersion: int16, maxVersion: int16 };

function rangesOf({ apis }: Listener): Encodable<typeof range>[] {
  return [...apis.values()]
    .map(({ key, versions: [minVersion, maxVersion] }) => ({ apiKey: key, minVersion, maxVersion }))
    .sort((a, b) => a.apiKey - b.apiKey);
}

export const apiVersions = defineApi({
  key: 18,
  name: 'ApiVersions',
  versions: [0, 4],
  flexibleFrom: 3,
  beforeLogin: true,
  request: { clientSoftwareName: string.since(3), clientSoftwareVersion: string.since(3) },
  response: { errorCode: int16.default(0), apiKeys: array(range), throttleTimeMs: int32.since(1).default(0) },
  handle: (_request, { listener }) => ({ apiKeys: rangesOf(listener) }),
});

/** The answer to a version newer than ours: our ranges in version 0, which every client reads before it tries again. */
export function unsupportedVersion(correlationId: number, listener: Listener): Buffer[] {
  return frameOf((writer) => {
    writer.int32(correlationId);
    apiVersions
      .at(0)
      ?.response.write(writer, { errorCode: ERROR_CODES.UNSUPPORTED_VERSION, apiKeys: rangesOf(listener) });
  });
}
