import type { Logger } from 'pino';
import { RefusedError } from '../../core/cluster/cluster.js';

/** Log4j's names, which Connect's API takes, and pino's for them. */
const LEVELS = {
  OFF: 'silent',
  FATAL: 'fatal',
  ERROR: 'error',
  WARN: 'warn',
  INFO: 'info',
  DEBUG: 'debug',
  TRACE: 'trace',
  ALL: 'trace',
} as const;
const ROOT = 'root';
const MAX_LOGGERS = 10_000;

export type Level = keyof typeof LEVELS;
export type ConnectorLog = Readonly<Record<'debug' | 'info' | 'warn' | 'error', (message: string) => void>>;

export interface LoggerLevel {
  readonly level: Level;
  readonly last_modified: number | null;
}

/** Whose line it is. */
export interface Speaker {
  readonly name: string;
  readonly className: string | undefined;
}

export function isLevel(text: string): text is Level {
  return Object.hasOwn(LEVELS, text);
}

export const LEVEL_NAMES = Object.keys(LEVELS).filter(isLevel);

/** `a.b.c`, `a.b`, `a`. */
function lineage(name: string): string[] {
  const parts = name.split('.');
  return parts.map((_, dropped) => parts.slice(0, parts.length - dropped).join('.'));
}

/**
 * Log levels by dotted name, as in Log4j. A connector answers to `connector.<name>`, failing that to its class
 * and that class's packages, and then, like everything else, to `root`.
 */
export class Loggers {
  readonly #root: Logger;
  readonly #speakers: () => readonly Speaker[];
  readonly #given = new Map<string, Level>();
  readonly #modified = new Map<string, number>();
  #rootLevel: Level;

  constructor(root: Logger, speakers: () => readonly Speaker[]) {
    this.#root = root;
    this.#speakers = speakers;
    this.#rootLevel = LEVEL_NAMES.find((level) => LEVELS[level] === root.level) ?? 'INFO';
  }

  all(): Map<string, LoggerLevel> {
    const levels = new Map([[ROOT, this.#rootLevel], ...this.#given]);
    for (const speaker of this.#speakers()) {
      const { name, className } = speaker;
      levels.set(`connector.${name}`, this.#levelOf(speaker));
      if (className !== undefined) levels.set(className, this.#inherited(className) ?? this.#rootLevel);
    }
    const sorted = [...levels].sort(([a], [b]) => (a < b ? -1 : 1));
    return new Map(
      sorted.map(([name, level]) => [name, { level, last_modified: this.#modified.get(name) ?? null }]),
    );
  }

  find(name: string): LoggerLevel | undefined {
    return this.all().get(name.toLowerCase() === ROOT ? ROOT : name);
  }

  /** Sets a logger and all below it, and returns the names of those that changed. */
  set(namespace: string, level: Level): string[] {
    const before = this.all();
    if (namespace.toLowerCase() === ROOT) {
      this.#rootLevel = level;
      this.#root.level = LEVELS[level];
      this.#given.clear();
    } else if (this.#modified.size < MAX_LOGGERS || before.has(namespace)) {
      for (const name of this.#given.keys())
        if (name.startsWith(`${namespace}.`)) this.#given.set(name, level);
      this.#given.set(namespace, level);
    } else {
      throw new RefusedError('invalid', `There are already ${MAX_LOGGERS} loggers. Set root to clear them.`);
    }
    const after = this.all();
    for (const name of this.#modified.keys()) if (!after.has(name)) this.#modified.delete(name);
    const changed = [...after.keys()].filter((name) => after.get(name)?.level !== before.get(name)?.level);
    for (const name of changed) this.#modified.set(name, Date.now());
    return changed;
  }

  /** The level is looked up for each line, so that a change reaches tasks that are running. */
  of(speaker: Speaker, task?: number): ConnectorLog {
    const child = this.#root.child({ connector: speaker.name, task });
    const writer = (level: keyof ConnectorLog) => (message: string) => {
      const threshold = LEVELS[this.#levelOf(speaker)];
      if (child.level !== threshold) child.level = threshold;
      child[level](message);
    };
    return { debug: writer('debug'), info: writer('info'), warn: writer('warn'), error: writer('error') };
  }

  #levelOf({ name, className }: Speaker): Level {
    return this.#inherited(`connector.${name}`) ?? this.#inherited(className ?? ROOT) ?? this.#rootLevel;
  }

  #inherited(name: string): Level | undefined {
    return lineage(name).flatMap((each) => this.#given.get(each) ?? [])[0];
  }
}
