// `headrace/testing`: the acceptance suite that a connector should pass.
export type { Check } from './check.js';
export { sinkChecks, type SinkFixture, type SinkSubject } from './sink-checks.js';
export { sourceChecks, type SourceFixture, type SourceSubject } from './source-checks.js';
