import { describe } from 'vitest';
import { noMariadb } from '../../servers/mysql.ts';
import { allSuites } from './suites.ts';

describe.skipIf(noMariadb)('change capture from MariaDB', () => allSuites('mariadb'));
