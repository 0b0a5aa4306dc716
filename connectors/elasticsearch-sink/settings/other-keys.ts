import { otherTlsKeys, type Refusal } from '../../../core/sdk/index.js';

const [confluentTls, aivenTls] = [otherTlsKeys('elastic.https.'), otherTlsKeys('connection.')];

export const inert: Readonly<Record<string, string>> = {
  ...confluentTls.inert,
  ...aivenTls.inert,
  'type.name': 'Elasticsearch 7 and OpenSearch have no mapping types.',
  'auto.create.indices.at.start': 'An index is created when its first record arrives.',
  'flush.synchronously': 'A flush always waits for the server, and transforms may always change the topic.',
  'behavior.on.version.conflict': 'A conflict is either a replay, which is skipped, or is written again.',
  'log.sensitive.data': "Documents are never logged, though the server's reason may quote a field.",
  'max.external.resource.mappings': 'Any number of topics may be mapped.',
};

const login = 'Log in with connection.username and connection.password, or connection.api.key.';

export const refused: Readonly<Record<string, Refusal>> = {
  ...confluentTls.refused,
  ...aivenTls.refused,
  'connection.ssl.*': { why: 'Name a PEM or PKCS12 file in connection.ssl.truststore.location.' },
  'kerberos.*': { why: login },
  'aws.*': { why: `Requests are not signed for AWS. ${login}` },
  'bulk.max.size': { why: 'Use bulk.size.bytes.', unless: ['5'] },
};
