import { describe, onTestFinished } from 'vitest';
import { EmbeddedCluster } from '../../../core/cluster/embedded/embedded-cluster.ts';
import { recordingReporter } from '../../support/log.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { backendContract } from './contract.suite.ts';

describe('the embedded broker', () => {
  backendContract(async () => {
    const config = { 'log.disk.reserve.bytes': '0' };
    const cluster = await EmbeddedCluster.open({ dataDir: tempDir(), config, report: recordingReporter() });
    onTestFinished(() => cluster.close());
    return cluster;
  });
});
