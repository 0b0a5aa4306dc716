import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import forge from 'node-forge';

export interface StoreContents {
  readonly certificates: readonly X509Certificate[];
  readonly keys: readonly KeyObject[];
}

const { asn1, pki, pkcs12 } = forge;

function derOf(value: forge.asn1.Asn1): Buffer {
  return Buffer.from(asn1.toDer(value).getBytes(), 'binary');
}

function open(bytes: Buffer, password: string | undefined): forge.pkcs12.Pkcs12Pfx {
  const read = (text: string, checksMac: boolean): forge.pkcs12.Pkcs12Pfx => {
    const store = asn1.fromDer(bytes.toString('binary'));
    if (!checksMac && Array.isArray(store.value)) store.value.length = 2;
    return pkcs12.pkcs12FromAsn1(store, text);
  };
  // As in Java, a store is read unchecked when no password is given.
  if (password === undefined) return read('', false);
  try {
    return read(password, true);
  } catch (error) {
    // The MAC takes the password as UTF-16 and AES takes it as UTF-8, but forge gives both the same text.
    const utf8 = Buffer.from(password).toString('binary');
    if (utf8 === password || String(error).includes('MAC')) throw error;
    return read(utf8, false);
  }
}

/** Node reads a PKCS12 store only if it holds a private key, which a trust store does not. */
export function readPkcs12(bytes: Buffer, password: string | undefined): StoreContents {
  const bags = open(bytes, password).safeContents.flatMap(({ safeBags }) => safeBags);
  const certificates: X509Certificate[] = [];
  const keys: KeyObject[] = [];
  // forge decodes RSA, and leaves the other kinds as they were stored.
  for (const { type, cert, key, asn1: stored } of bags) {
    if (type === pki.oids.certBag)
      certificates.push(new X509Certificate(derOf(cert ? pki.certificateToAsn1(cert) : stored)));
    else if (key) keys.push(createPrivateKey(pki.privateKeyToPem(key)));
    else keys.push(createPrivateKey({ key: derOf(stored), format: 'der', type: 'pkcs8' }));
  }
  return { certificates, keys };
}
