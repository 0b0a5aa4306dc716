import { isRefusal } from '../../../broker/errors.js';
import { defineApi } from '../../api.js';
import { frameOf } from '../../codec/header.js';
import { bytes, int16, int64, string } from '../../codec/index.js';
import type { Peer } from '../../dispatch.js';
import { refusalOf } from '../../refusal.js';

export const saslAuthenticate = defineApi({
  key: 36,
  name: 'SaslAuthenticate',
  versions: [0, 2],
  flexibleFrom: 2,
  beforeLogin: true,
  request: { authBytes: bytes },
  response: {
    errorCode: int16.default(0),
    errorMessage: string.nullable(),
    authBytes: bytes.default(Buffer.alloc(0)),
    sessionLifetimeMs: int64.since(1).default(0),
  },
  async handle({ authBytes }, context) {
    try {
      return { authBytes: await context.login.prove(authBytes, context.signal) };
    } catch (error) {
      context.channel.hangUp();
      return refusalOf(error, context);
    }
  },
});

/** The same exchange after version 0 of the handshake, where the only way to refuse is to close. */
export async function proveBare(message: Buffer, { login, signal, channel }: Peer): Promise<Buffer[]> {
  try {
    const reply = await login.prove(message, signal);
    return frameOf((writer) => writer.raw(reply));
  } catch (error) {
    if (!isRefusal(error, 'SASL_AUTHENTICATION_FAILED')) throw error;
    channel.hangUp();
    return [];
  }
}
