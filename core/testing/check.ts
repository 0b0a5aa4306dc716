import assert from 'node:assert/strict';
import { type ConfigSpec, parseConfig, type RawConfig, type TaskContext } from '../sdk/index.js';

/** One test, for any runner: `for (const { name, run } of checks) test(name, run)`. */
export interface Check {
  readonly name: string;
  /** Rejects with what went wrong. */
  readonly run: () => Promise<void>;
}

export interface Fixture {
  /** The connector's own keys. */
  readonly config: RawConfig;
  tearDown?(): Promise<void> | void;
}

export interface Subject<F extends Fixture> {
  /** A new, empty outside system. Called once for each check. */
  setUp(): Promise<F> | F;
  /** Values that must each be refused, by the name of their key. */
  readonly badValues?: RawConfig;
  /** How long any one step may take. Left out, 30 seconds. */
  readonly timeoutMs?: number;
}

export type Deadline = <T>(what: string, work: Promise<T>) => Promise<T>;

export function checksOf<F extends Fixture>(
  subject: Subject<F>,
  bodies: Readonly<Record<string, (fixture: F, within: Deadline) => Promise<void>>>,
): Check[] {
  const { timeoutMs = 30_000 } = subject;
  const within: Deadline = (what, work) => {
    let timer: NodeJS.Timeout;
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new Error(`Waited ${timeoutMs} ms for ${what}.`)), timeoutMs);
    });
    return Promise.race([work, late]).finally(() => clearTimeout(timer));
  };
  return Object.entries(bodies).map(([name, body]) => ({
    name,
    async run() {
      const fixture = await subject.setUp();
      try {
        await body(fixture, within);
      } finally {
        await fixture.tearDown?.();
      }
    },
  }));
}

export function checkConfig(spec: ConfigSpec, good: RawConfig, badValues: RawConfig = {}): void {
  const refusedKeys = (config: RawConfig): string[] => parseConfig(spec, config).errors.map(({ key }) => key);
  assert.deepEqual(parseConfig(spec, good).errors, [], "The fixture's config is refused.");
  for (const [key, setting] of Object.entries(spec.settings)) {
    assert.notEqual(setting.help.trim(), '', `${key} has no help.`);
    if (/password|secret|token$/.test(key) && setting.type === 'STRING')
      assert.notDeepEqual(
        setting.secrets('text'),
        [],
        `${key} looks like a secret. Declare it with secret().`,
      );
    if (setting.absent) continue;
    const without = Object.entries(good).filter(([name]) => name !== key && !setting.was.includes(name));
    assert.ok(
      refusedKeys(Object.fromEntries(without)).includes(key),
      `A config without ${key} is not refused.`,
    );
  }
  for (const [key, text] of Object.entries(badValues))
    assert.ok(
      refusedKeys({ ...good, [key]: text }).includes(key),
      `${key}=${text} is not refused by the name of its key.`,
    );
}

export function quietContext(): TaskContext {
  const ignore = (): void => undefined;
  const log = { debug: ignore, info: ignore, warn: ignore, warnOnce: ignore };
  return { connectorName: 'acceptance', taskId: 0, log, waiting: ignore, count: ignore };
}

/** From `first` to `last`. */
export function range(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, at) => first + at);
}

/** Every wanted id is there, and no other; each just once, unless `mayRepeat`. */
export function checkIds(
  found: readonly number[],
  wanted: readonly number[],
  mayRepeat: boolean,
  when: string,
): void {
  const [present, expected] = [new Set<number>(), new Set(wanted)];
  const repeated = found.filter((id) => present.size === present.add(id).size);
  const faults = {
    lost: wanted.filter((id) => !present.has(id)),
    'not expected': [...present].filter((id) => !expected.has(id)),
    repeated: mayRepeat ? [] : repeated,
  };
  for (const [fault, ids] of Object.entries(faults))
    assert.ok(ids.length === 0, `${when}, ${ids.length} items were ${fault}: ${ids.slice(0, 5).join(', ')}`);
}
