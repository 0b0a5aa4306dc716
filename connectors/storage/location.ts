/** Where S3 keys come from. `default` is the AWS SDK's usual chain. */
export type KeySource =
  | { readonly kind: 'default' | 'environment' | 'profile' | 'instance' | 'container' | 'web-identity' }
  | { readonly kind: 'given'; readonly id: string; readonly secret: string; readonly token?: string };

export interface AssumedRole {
  readonly arn: string;
  readonly sessionName?: string;
  readonly externalId?: string;
  readonly region?: string;
}

export type Encryption =
  | {
      readonly kind: 'managed';
      readonly algorithm: 'AES256' | 'aws:kms' | 'aws:kms:dsse';
      readonly keyId?: string;
    }
  /** The key is 32 bytes in base64. */
  | { readonly kind: 'customer'; readonly key: string };

/** What is left out is left to the AWS SDK. */
export interface S3Options {
  readonly endpoint?: string;
  readonly region?: string;
  readonly pathStyle?: boolean;
  readonly accelerated?: boolean;
  readonly keys?: KeySource;
  readonly role?: AssumedRole;
  readonly encryption?: Encryption;
  readonly acl?: CannedAcl;
  readonly proxyUrl?: string;
  readonly partBytes?: number;
  readonly retries?: number;
  readonly retryBackoffMs?: number;
  /** Has the store check each upload against its MD5. */
  readonly sendsDigest?: boolean;
  /** Published files get these tags beside their own. Left out, they get none. */
  readonly tags?: Readonly<Record<string, string>>;
}

export const CANNED_ACLS = [
  'private',
  'public-read',
  'public-read-write',
  'authenticated-read',
  'aws-exec-read',
  'bucket-owner-read',
  'bucket-owner-full-control',
] as const;
export type CannedAcl = (typeof CANNED_ACLS)[number];

export interface LocalLocation {
  readonly kind: 'local';
  /** Absolute. */
  readonly folder: string;
}

export interface S3Location extends S3Options {
  readonly kind: 's3';
  readonly bucket: string;
  /** With no slash at either end. */
  readonly folder: string;
}

export interface HdfsLocation {
  readonly kind: 'hdfs';
  /** The name nodes' web addresses: several for high availability. */
  readonly nameNodes: readonly string[];
  /** With no slash at either end. */
  readonly folder: string;
  readonly user?: string;
}

export type StoreLocation = LocalLocation | S3Location | HdfsLocation;
