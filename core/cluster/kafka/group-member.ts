import { Bell, FatalError, messageOf, sleep } from '../../sdk/index.js';
import type { GroupMembership, GroupOptions } from '../group.js';
import { heartbeat, joinGroup, leaveGroup, syncGroup } from './apis.js';
import type { Brokers, Coordinated } from './brokers.js';
import { check, isKafkaError, isPassing, KafkaError } from './errors.js';

const LEAVE_MS = 2_000;
const RETRY_MS = 100;
/** Beyond the rebalance timeout, for the answer to travel. */
const JOIN_SLACK_MS = 5_000;
const NO_GENERATION = -1;

/** A place in one of a Kafka cluster's groups. Heartbeats have a loop of their own, so they go on through a join. */
export class GroupMember implements GroupMembership {
  readonly #brokers: Brokers;
  readonly #options: GroupOptions;
  readonly #coordinated: Coordinated;
  readonly #trouble: (reason: string | undefined) => void;
  readonly #attention = new Bell();
  readonly #ended = new AbortController();
  /** Ends a join that waits at a coordinator which has gone silent. */
  #round = new AbortController();
  #memberId = '';
  #generation = NO_GENERATION;
  #isJoinDue = true;
  #isJoining = false;
  #leaving: Promise<void> | undefined;
  /** Until when the coordinator is sure to count this member in. */
  #lease: { readonly until: number; readonly timer: NodeJS.Timeout } | undefined;

  /** `trouble` hears why the member cannot join, and undefined when it has. */
  constructor(brokers: Brokers, options: GroupOptions, trouble: (reason: string | undefined) => void) {
    this.#brokers = brokers;
    this.#options = options;
    this.#trouble = trouble;
    this.#coordinated = { type: 'group', key: options.group };
    brokers.closed.addEventListener('abort', () => this.#end(), { signal: this.#ended.signal });
    queueMicrotask(() => void Promise.all([this.#keepJoined(), this.#keepAlive()]));
  }

  get isCurrent(): boolean {
    return this.#lease !== undefined && performance.now() < this.#lease.until;
  }

  /** What a request says of its sender. */
  get identity(): { groupId: string; memberId: string; generationId: number } {
    return { groupId: this.#options.group, memberId: this.#memberId, generationId: this.#generation };
  }

  rejoin(): void {
    this.#isJoinDue = true;
    this.#attention.ring();
  }

  leave(): Promise<void> {
    return (this.#leaving ??= this.#leave());
  }

  async #leave(): Promise<void> {
    const { groupId, memberId } = this.identity;
    this.#end();
    if (memberId === '') return;
    const request = { groupId, memberId, members: [{ memberId }] };
    // A member that cannot say so is dropped when its session ends.
    await this.#brokers
      .callCoordinator(this.#coordinated, leaveGroup, request, () => {}, {
        signal: AbortSignal.timeout(LEAVE_MS),
      })
      .catch(() => {});
  }

  #end(): void {
    this.#ended.abort();
    this.#round.abort();
    clearTimeout(this.#lease?.timer);
    this.#lease = undefined;
  }

  async #keepJoined(): Promise<void> {
    const { signal } = this.#ended;
    for (let failures = 0; !signal.aborted;) {
      if (!this.#isJoinDue) {
        await this.#attention.wait(undefined, signal);
        continue;
      }
      this.#isJoinDue = false;
      try {
        await this.#join();
        failures = 0;
        this.#trouble(undefined);
      } catch (error) {
        this.#isJoinDue = true;
        if (this.#handle(error)) continue;
        if (++failures > 3 && !signal.aborted) this.#trouble(messageOf(error));
        await sleep(Math.min(RETRY_MS * failures, this.#brokers.settings['retry.backoff.max.ms']), signal);
      }
    }
  }

  async #join(): Promise<void> {
    const { group: groupId, protocolType, protocol, sessionTimeoutMs, rebalanceTimeoutMs } = this.#options;
    const protocols = [{ name: protocol, metadata: await this.#options.metadata() }];
    if (this.#ended.signal.aborted) return;
    const { signal } = (this.#round = new AbortController());
    const patient = { timeoutMs: rebalanceTimeoutMs + JOIN_SLACK_MS, signal };
    const doing = `let this worker join group "${groupId}"`;
    const request = {
      groupId,
      memberId: this.#memberId,
      protocolType,
      protocols,
      sessionTimeoutMs,
      rebalanceTimeoutMs,
    };
    this.#isJoining = true;
    const joined = await this.#brokers
      .callCoordinator(
        this.#coordinated,
        joinGroup,
        request,
        (response) => {
          if (response.memberId !== '') this.#memberId = response.memberId;
          check(response, doing);
          return response;
        },
        patient,
      )
      .finally(() => (this.#isJoining = false));
    const { generationId: generation, memberId, leader: leaderId, members } = joined;
    this.#generation = generation;
    const round = { generation, memberId, leaderId };
    const shares = leaderId === memberId ? await this.#options.assign(members, round) : [];
    const assignments = [...shares].map(([member, assignment]) => ({ memberId: member, assignment }));
    const sentAt = performance.now();
    const { assignment } = await this.#brokers.callCoordinator(
      this.#coordinated,
      syncGroup,
      { groupId, memberId, generationId: generation, protocolType, protocolName: protocol, assignments },
      (response) => (check(response, doing), response),
      patient,
    );
    if (this.#lease && !this.isCurrent) this.#lapse();
    // The answer may have lain unread through a pause of this process, and be another generation's by now.
    if (signal.aborted || (!this.isCurrent && performance.now() - sentAt >= sessionTimeoutMs))
      return this.rejoin();
    this.#renew(sentAt);
    this.#options.assigned({ ...round, assignment });
  }

  async #keepAlive(): Promise<void> {
    const { group, heartbeatMs, sessionTimeoutMs } = this.#options;
    const { signal } = this.#ended;
    for (let waitMs = heartbeatMs; !signal.aborted;) {
      await sleep(waitMs, signal);
      waitMs = heartbeatMs;
      const [identity, sentAt, wasJoining] = [this.identity, performance.now(), this.#isJoining];
      if (identity.generationId === NO_GENERATION || signal.aborted) continue;
      const error: unknown = await this.#brokers
        .callCoordinator(
          this.#coordinated,
          heartbeat,
          identity,
          (answer) => check(answer, `keep this worker in group "${group}"`),
          {
            signal: AbortSignal.timeout(Math.ceil(sessionTimeoutMs / 2)),
          },
        )
        .catch((fault: unknown) => fault);
      if (identity.memberId !== this.#memberId) continue;
      if (this.isCurrent && (!error || isKafkaError(error, 'REBALANCE_IN_PROGRESS'))) this.#renew(sentAt);
      // What it says of rebalances is old news to a member that has joined since.
      if (!error || wasJoining || this.#isJoining || identity.generationId !== this.#generation) continue;
      if (this.#handle(error)) this.rejoin();
      else waitMs = Math.min(heartbeatMs, 2 * RETRY_MS);
    }
  }

  /** Returns whether to join at once. */
  #handle(error: unknown): boolean {
    if (this.#ended.signal.aborted) return false;
    if (isKafkaError(error, 'REBALANCE_IN_PROGRESS', 'MEMBER_ID_REQUIRED')) return true;
    if (isKafkaError(error, 'UNKNOWN_MEMBER_ID', 'ILLEGAL_GENERATION')) {
      if (error.code === 'UNKNOWN_MEMBER_ID') this.#memberId = '';
      this.#generation = NO_GENERATION;
      this.#lose(`The coordinator of group "${this.#options.group}" has dropped this member.`);
      return true;
    }
    const isLasting =
      error instanceof KafkaError && !isPassing(error) && error.code !== 'UNKNOWN_SERVER_ERROR';
    if (isLasting || error instanceof FatalError) {
      void this.leave();
      this.#options.refused(new FatalError(error.message));
    }
    return false;
  }

  /** From when the request was sent, since the coordinator's clock started no earlier. */
  #renew(sentAt: number): void {
    if (this.#ended.signal.aborted) return;
    const until = Math.max(sentAt + this.#options.sessionTimeoutMs, this.#lease?.until ?? 0);
    clearTimeout(this.#lease?.timer);
    this.#lease = { until, timer: setTimeout(() => this.#lapse(), Math.max(0, until - performance.now())) };
  }

  #lapse(): void {
    const { group, sessionTimeoutMs } = this.#options;
    this.#round.abort();
    this.#lose(`The coordinator of group "${group}" has not been heard for ${sessionTimeoutMs} ms.`);
  }

  #lose(reason: string): void {
    if (!this.#lease) return;
    clearTimeout(this.#lease.timer);
    this.#lease = undefined;
    this.#options.lost(reason);
    this.rejoin();
  }
}
