import { apiVersions, unsupportedVersion } from './apis/api-versions.js';
import { proveBare } from './apis/login/sasl-authenticate.js';
import { frameOf, readRequestHeader, skipHeaderTags } from './codec/header.js';
import { ProtocolError, Reader } from './codec/reader.js';
import type { Context } from './context.js';

/** The part of a context that is the same for each request of a connection. */
export type Peer = Omit<Context, 'version' | 'clientId' | 'principal'>;

/** A decoded request. */
export interface Call {
  readonly pipelined: boolean;
  /** The handler starts before this returns. Gives the framed response, which is empty where none is due. */
  run(): Promise<Buffer[]>;
}

/** Spelt out, because a spread with further keys takes V8's slow path on every request. */
function contextOf(peer: Peer, version: number, clientId: string): Context {
  const { broker, clientHost, advertised, signal, listener, channel, login } = peer;
  return {
    broker,
    version,
    clientId,
    clientHost,
    principal: login.principal,
    advertised,
    signal,
    listener,
    channel,
    login,
  };
}

/** Throws a ProtocolError for anything but a request that this peer may make. */
export function decodeCall(frame: Buffer, peer: Peer): Call {
  const { login } = peer;
  if (login.expectsBareMessage) return { pipelined: false, run: () => proveBare(frame, peer) };
  const reader = new Reader(frame);
  const { key, version, correlationId, clientId } = readRequestHeader(reader);
  const api = peer.listener.apis.get(key);
  if (!api) throw new ProtocolError(`API ${key} is not served`);
  if (!login.done && !api.beforeLogin) throw new ProtocolError(`it sent ${api.name} without logging in`);
  const codecs = api.at(version);
  if (!codecs) {
    if (api !== apiVersions) throw new ProtocolError(`version ${version} of ${api.name} is not served`);
    return { pipelined: false, run: async () => unsupportedVersion(correlationId, peer.listener) };
  }
  if (codecs.flexible) skipHeaderTags(reader);
  const request = codecs.request.read(reader);
  return {
    pipelined: api.pipelined ?? false,
    async run() {
      const response = await api.handle(request, contextOf(peer, version, clientId));
      if (response === null) return [];
      return frameOf((writer) => {
        writer.int32(correlationId);
        // A client reads the header of ApiVersions before it knows which versions we speak.
        if (codecs.flexible && api !== apiVersions) writer.varint(0);
        codecs.response.write(writer, response);
      });
    },
  };
}
