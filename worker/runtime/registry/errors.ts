/** Confluent Schema Registry's error codes. The first three digits of each are its HTTP status. */
const CODES = {
  'bad-request': 400,
  'no-route': 404,
  'wrong-method': 405,
  incompatible: 409,
  'no-subject': 40401,
  'no-version': 40402,
  'no-schema': 40403,
  'subject-soft-deleted': 40404,
  'subject-not-soft-deleted': 40405,
  'version-soft-deleted': 40406,
  'version-not-soft-deleted': 40407,
  'no-config': 40408,
  'no-mode': 40409,
  'invalid-schema': 42201,
  'invalid-version': 42202,
  'invalid-config': 42203,
  'invalid-mode': 42204,
  'not-permitted': 42205,
  referenced: 42206,
  'invalid-subject': 42208,
  'too-large': 42209,
  store: 50001,
  timeout: 50002,
} as const;

export class RegistryError extends Error {
  override readonly name = 'RegistryError';
  readonly code: number;
  readonly status: number;

  constructor(
    readonly kind: keyof typeof CODES,
    message: string,
  ) {
    super(message);
    this.code = CODES[kind];
    this.status = Number(String(this.code).slice(0, 3));
  }
}

export const noSubject = (name: string): RegistryError =>
  new RegistryError('no-subject', `Subject '${name}' not found.`);

export const noVersion = (version: number): RegistryError =>
  new RegistryError('no-version', `Version ${version} not found.`);
