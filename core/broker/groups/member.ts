import { randomUUID } from 'node:crypto';
import type { MemberMemory } from './member-memory.js';
import type { Identity, JoinRequest, MemberDescription } from './protocol.js';

export const NO_BYTES = Buffer.alloc(0);

/** Roughly what the objects and timers of a member, and of each protocol it lists, take. */
const [MEMBER_BYTES, PROTOCOL_BYTES] = [2048, 256];
/** A client id may fill a protocol string, and the member id made from it has to fit in one. */
const ID_PREFIX_LENGTH = 255;

function newMemberId({ groupInstanceId, clientId }: JoinRequest): string {
  return `${(groupInstanceId ?? clientId).slice(0, ID_PREFIX_LENGTH)}-${randomUUID()}`;
}

/** A slice of a request would keep the whole frame alive, and a pooled copy its slab. */
function copyOf(bytes: Buffer): Buffer {
  return Buffer.alloc(bytes.length, bytes);
}

/** What a group keeps of one member. Whatever would take it past the memory bound throws and changes nothing. */
export class Member {
  readonly #groupId: string;
  readonly #memory: MemberMemory;
  #id: string;
  #request: JoinRequest;
  #assignment: Buffer = NO_BYTES;
  #session: NodeJS.Timeout | undefined;

  constructor(groupId: string, memory: MemberMemory, request: JoinRequest) {
    this.#groupId = groupId;
    this.#memory = memory;
    this.#id = newMemberId(request);
    this.#request = request;
    this.update(request);
  }

  get id(): string {
    return this.#id;
  }

  get identity(): Identity {
    return { memberId: this.#id, groupInstanceId: this.#request.groupInstanceId };
  }

  get request(): JoinRequest {
    return this.#request;
  }

  get assignment(): Buffer {
    return this.#assignment;
  }

  /** A member is static, or not, for its whole life. */
  update(request: JoinRequest): void {
    this.#claim(request, this.#assignment);
    const protocols = request.protocols.map(({ name, metadata }) => ({ name, metadata: copyOf(metadata) }));
    this.#request = { ...request, protocols, groupInstanceId: this.#request.groupInstanceId };
  }

  assign(assignment: Buffer): void {
    this.#claim(this.#request, assignment);
    this.#assignment = copyOf(assignment);
  }

  renewId(): void {
    this.#id = newMemberId(this.#request);
  }

  metadataFor(protocol: string): Buffer {
    return this.#request.protocols.find(({ name }) => name === protocol)?.metadata ?? NO_BYTES;
  }

  /** Without a protocol, no assignment is in force. */
  describe(protocol: string | undefined): MemberDescription {
    const { clientId, clientHost } = this.#request;
    const metadata = protocol === undefined ? NO_BYTES : this.metadataFor(protocol);
    const assignment = protocol === undefined ? NO_BYTES : this.#assignment;
    return { ...this.identity, clientId, clientHost, metadata, assignment };
  }

  restartSession(expire: () => void): void {
    this.suspendSession();
    this.#session = setTimeout(expire, this.#request.sessionTimeoutMs);
  }

  suspendSession(): void {
    clearTimeout(this.#session);
  }

  dispose(): void {
    this.suspendSession();
    this.#memory.release(this);
  }

  #claim({ clientId, groupInstanceId = '', protocolType, protocols }: JoinRequest, assignment: Buffer): void {
    let bytes = MEMBER_BYTES + assignment.length;
    for (const text of [this.#groupId, clientId, groupInstanceId, protocolType]) bytes += text.length;
    for (const { name, metadata } of protocols) bytes += PROTOCOL_BYTES + name.length + metadata.length;
    this.#memory.claim(this, bytes);
  }
}
