import { describe } from 'vitest';
import { noMysql } from '../../servers/mysql.ts';
import { allSuites } from './suites.ts';

describe.skipIf(noMysql)('change capture from MySQL', () => allSuites('mysql'));
