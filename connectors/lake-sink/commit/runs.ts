import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { FatalError, parseZone } from '../../../core/sdk/index.js';
import type { Lake } from '../lake.js';
import type { LayoutSettings } from '../layout/config.js';
import { asFileName, folderProblem } from '../layout/names.js';
import { timePrinter } from '../layout/time-format.js';

const MARKER = '_SUCCESS';

interface Run {
  readonly number: number;
  /** Relative to the layout's base. */
  readonly folder: string;
}

/**
 * The numbered runs of one connector on one log. A run lasts until it is marked whole, so every task finds the same
 * one, and a run that failed is carried on. A fresh data directory reads its sources anew, so it has runs of its own.
 */
export class Runs {
  readonly #lake: Lake;
  readonly #records: string;
  readonly #nameAt: (time: number) => string;

  /** Undefined unless runs have folders. */
  static of(
    lake: Lake,
    settings: LayoutSettings,
    owner: { connectorName: string; clusterId?: string },
  ): Runs | undefined {
    const pattern = settings['run.folder.format'];
    if (pattern === undefined) return undefined;
    const records = `${asFileName(owner.connectorName)}/${asFileName(owner.clusterId ?? '')}`;
    return new Runs(lake, records, timePrinter(pattern, parseZone(settings.timezone), settings.locale));
  }

  private constructor(lake: Lake, records: string, nameAt: (time: number) => string) {
    this.#lake = lake;
    this.#records = records;
    this.#nameAt = nameAt;
  }

  /** What a run that began now would be called, were the name free. */
  get nextName(): string {
    return this.#nameAt(Date.now());
  }

  /** The run that is under way, which begins now if there is none. */
  async present(): Promise<Run> {
    for (;;) {
      const names = await this.#lake.store.list(this.#pathOf(this.#records));
      const number = names.reduce(
        (most, name) => Math.max(most, /^\d+\.txt$/.test(name) ? parseInt(name) : 0),
        0,
      );
      if (number > 0 && !names.includes(`${number}.done`)) {
        const run = await this.#read(number);
        if ((await this.#lake.store.size(this.#markerOf(run))) === undefined) return run;
      }
      const folder = await this.#claimFolder(number + 1);
      await this.#create(`${this.#records}/${number + 1}.txt`, folder);
    }
  }

  /** The marker ends the run. It is noted here too, since the run's folder may be moved away. */
  async finish(): Promise<string> {
    const run = await this.present();
    await this.#lake.store.put(this.#markerOf(run), new Uint8Array());
    await this.#create(`${this.#records}/${run.number}.done`, run.folder);
    return this.#lake.store.describe(posix.dirname(this.#markerOf(run)));
  }

  /** A folder belongs to one run for good, so a second run on the same day never adds to the first one's. */
  async #claimFolder(number: number): Promise<string> {
    const [name, claim] = [this.nextName, `${this.#records}/${number}`];
    for (let attempt = 1; ; attempt++) {
      const folder = attempt === 1 ? name : `${name}-${attempt}`;
      const record = `+folders/${folder}.txt`;
      if (await this.#create(record, claim)) return folder;
      if ((await this.#lake.store.read(this.#pathOf(record))) === claim) return folder;
    }
  }

  async #read(number: number): Promise<Run> {
    const path = this.#pathOf(`${this.#records}/${number}.txt`);
    const folder = (await this.#lake.store.read(path)) ?? '';
    if (folderProblem(folder) === undefined) return { number, folder };
    throw new FatalError(
      `"${this.#lake.store.describe(path)}" must hold the name of a run's folder. Restore it from a backup.`,
    );
  }

  #create(record: string, text: string): Promise<boolean> {
    return this.#lake.store.createIfAbsent(this.#pathOf(record), text, this.#pathOf(`+${randomUUID()}.tmp`));
  }

  #markerOf({ folder }: Run): string {
    return posix.join(this.#lake.layout.base, folder, MARKER);
  }

  #pathOf(record: string): string {
    return `${this.#lake.layout.runRecords}/${record}`;
  }
}
