import { CONSOLE_FILES } from '../console-routes.js';
import type { Operations } from './operation.js';

export const CONSOLE_OPERATIONS: Operations = Object.fromEntries(
  Object.entries(CONSOLE_FILES).map(([name, type]) => [
    `GET /console/${name}`,
    {
      id: `getConsole_${name.replace('.', '_') || 'page'}`,
      summary: `${name ? 'A file of the' : 'The'} web console, as ${type}`,
      answers: { 200: null },
    },
  ]),
);
