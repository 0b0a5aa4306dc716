import { createHash, createHmac, pbkdf2, randomBytes, timingSafeEqual } from 'node:crypto';
import { promisify } from 'node:util';
import { REFUSED, type Step } from './mechanism.js';
import type { Users } from './users.js';

const ITERATIONS = 4096;
const KEY_BYTES = { sha256: 32, sha512: 64 };
const CLIENT_FIRST = /^([ny],(?:a=([^,]+))?,)(n=([^,]+),r=([^,]+)(?:,.*)?)$/;
const CLIENT_FINAL = /^(c=([^,]+),r=([^,]+)(?:,[^,]+)*),p=([^,]+)$/;

/** RFC 5802 without channel binding and, as in Kafka, without SASLprep. The costly hashing is all done here, once. */
export async function scram(hash: keyof typeof KEY_BYTES, users: Users): Promise<Step> {
  const hmac = (key: Uint8Array, text: string): Buffer => createHmac(hash, key).update(text).digest();
  const digest = (bytes: Uint8Array): Buffer => createHash(hash).update(bytes).digest();
  const keysOf = (salted: Buffer) => ({
    stored: digest(hmac(salted, 'Client Key')),
    server: hmac(salted, 'Server Key'),
  });
  // An unknown user has a steady salt and keys too, and fails at the same step as a wrong password does.
  const seed = randomBytes(32);
  const saltOf = (user: string): Buffer => hmac(seed, user).subarray(0, 24);
  const nobody = keysOf(randomBytes(32));
  const known = new Map<string, typeof nobody>();
  for (const [user, password] of users) {
    known.set(
      user,
      keysOf(await promisify(pbkdf2)(password, saltOf(user), ITERATIONS, KEY_BYTES[hash], hash)),
    );
  }

  return (clientFirst) => {
    const [, header = '', actAs, bare, name, clientNonce] = CLIENT_FIRST.exec(clientFirst) ?? [];
    if (!name || (actAs !== undefined && actAs !== name)) return REFUSED;
    const user = name.replaceAll('=2C', ',').replaceAll('=3D', '=');
    const keys = known.get(user) ?? nobody;
    const nonce = `${clientNonce}${randomBytes(18).toString('hex')}`;
    const serverFirst = `r=${nonce},s=${saltOf(user).toString('base64')},i=${ITERATIONS}`;

    const next: Step = (clientFinal) => {
      const [, unproved, binding, echoed, proof = ''] = CLIENT_FINAL.exec(clientFinal) ?? [];
      // Older releases of librdkafka put their own nonce in front once more.
      if (!echoed?.endsWith(nonce) || binding !== Buffer.from(header).toString('base64')) return REFUSED;
      const transcript = `${bare},${serverFirst},${unproved}`;
      const signature = hmac(keys.stored, transcript);
      const clientKey = Buffer.from(proof, 'base64').map((byte, at) => byte ^ (signature[at] ?? 0));
      if (!timingSafeEqual(digest(clientKey), keys.stored)) return REFUSED;
      return { kind: 'accepted', user, reply: `v=${hmac(keys.server, transcript).toString('base64')}` };
    };
    return { kind: 'challenge', reply: serverFirst, next };
  };
}
