// Prints CI's last line from vitest's JSON report. A step that failed without failing a test counts as a failure.
import { readFileSync } from 'node:fs';

const [file, failedSteps] = process.argv.slice(2);
const { numPassedTests: passed = 0, numFailedTests = 0 } = JSON.parse(readFileSync(file, 'utf8') || '{}');
const failed = Math.max(numFailedTests, Number(failedSteps));
console.log(`${passed} passed, ${failed} failed`);
process.exit(failed === 0 && passed > 0 ? 0 : 1);
