import { messageOf } from '../api.js';
import { parseKeepingDigits } from '../json-text.js';

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Takes a config by itself, or Connect's `{name, config}`. */
export function readPasted(text: string): Map<string, string> {
  let json: unknown;
  try {
    json = parseKeepingDigits(text);
  } catch (error) {
    throw new Error(`That is not JSON: ${messageOf(error)}`, { cause: error });
  }
  if (!isObject(json)) throw new Error('A config is a JSON object.');
  const config = new Map<string, string>();
  for (const [key, value] of Object.entries(
    isObject(json.config) ? { name: json.name, ...json.config } : json,
  )) {
    if (typeof value === 'string' || typeof value === 'boolean') config.set(key, String(value));
    else if (value !== null && value !== undefined)
      throw new Error(`"${key}" must be text, a number, true or false.`);
  }
  return config;
}
