import { chromium } from 'playwright-core';
import { missing, onPath } from './programs.ts';

/** Without these, Chromium calls its maker's hosts at every start. */
const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** A headless browser with an empty profile, or undefined where none is installed. */
export async function startChromium() {
  const executablePath =
    process.env.HEADRACE_TEST_CHROMIUM ??
    ['chromium', 'chromium-browser', 'google-chrome'].map(onPath).find(Boolean);
  return missing('Chromium', executablePath) ? undefined : chromium.launch({ executablePath, args: QUIET });
}
