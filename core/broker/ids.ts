import { randomBytes } from 'node:crypto';

/** A Kafka UUID: 16 random bytes in URL-safe base64, never starting with a dash, which would read as a flag. */
export function newId(): string {
  const id = randomBytes(16).toString('base64url');
  return id.startsWith('-') ? newId() : id;
}
