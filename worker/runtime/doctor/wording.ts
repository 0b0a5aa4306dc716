import type { RawConfig } from '../../../core/sdk/index.js';

export function duration(seconds: number): string {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} minutes`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} hours` : `${Math.round(seconds / 86_400)} days`;
}

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** Lines for a POSIX shell, aimed at the worker that was asked. A name in them stays a name. */
export class Commands {
  readonly #url: string;

  constructor(url: string) {
    this.#url = url;
  }

  headrace(words: readonly string[], ...names: string[]): string {
    const operands = names.some((name) => name.startsWith('-')) ? ['--', ...names] : names;
    return ['headrace', ...words, '--url', this.#url, ...operands].map(quoted).join(' ');
  }

  setTopic(topic: string, config: RawConfig): string {
    const pairs = Object.entries(config).flatMap(([key, value]) => ['--config', `${key}=${value}`]);
    return this.headrace(['topics', 'alter', ...pairs], topic);
  }

  setConnector(name: string, config: RawConfig): string {
    const url = `${this.#url}/connectors/${encodeURIComponent(name)}/config`;
    const words = [
      'curl',
      '-X',
      'PATCH',
      '-H',
      'Content-Type: application/json',
      '-d',
      JSON.stringify(config),
      url,
    ];
    return words.map(quoted).join(' ');
  }
}
