import { styleText } from 'node:util';
import { destination, type Level, type Logger, pino, stdTimeFunctions } from 'pino';
import { printable } from './output.js';

export interface LogOptions {
  readonly logLevel?: Level;
  readonly logFormat?: 'text' | 'json';
}

interface Line {
  readonly level: string;
  readonly time: string;
  readonly msg: string;
  readonly connector?: string;
  readonly task?: number;
}

const COLOURS: Readonly<Record<string, 'red' | 'yellow'>> = { error: 'red', warn: 'yellow' };

function readable(json: string): string {
  const { level, time, msg, connector, task } = JSON.parse(json) as Line;
  const paint = (colour: 'red' | 'yellow' | 'dim' | 'bold', text: string): string =>
    process.stderr.isTTY && process.stderr.hasColors()
      ? styleText(colour, text, { validateStream: false })
      : text;
  const subject =
    connector === undefined
      ? ''
      : `${paint('bold', printable(connector) + (task === undefined ? '' : `/${task}`))}: `;
  return `${paint('dim', new Date(time).toTimeString().slice(0, 8))} ${paint(COLOURS[level] ?? 'dim', level.padEnd(5))} ${subject}${printable(msg)}\n`;
}

/** Logs go to standard error: readable lines on a terminal, and JSON lines anywhere else. */
export function createLogger({
  logLevel = 'info',
  logFormat = process.stderr.isTTY ? 'text' : 'json',
}: LogOptions): Logger {
  const options = {
    level: logLevel,
    base: null,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (level: string) => ({ level }) },
  };
  const text = { write: (json: string): void => void process.stderr.write(readable(json)) };
  return pino(options, logFormat === 'text' ? text : destination({ fd: 2, sync: true }));
}
