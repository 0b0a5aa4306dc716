import { describe } from 'vitest';
import { url } from './fixture.ts';
import { operatorTests } from './operator.ts';
import { targetTests } from './targets.ts';

describe.skipIf(!url)('OpenSearch 2', () => {
  targetTests();
  operatorTests();
});
