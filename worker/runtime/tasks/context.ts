import type { ConnectorContext, TaskContext } from '../../../core/sdk/index.js';
import type { Emit } from '../threads/job.js';

export function connectorContext(connectorName: string, emit: Emit): ConnectorContext {
  const warned = new Set<string>();
  return {
    connectorName,
    log: {
      debug: (message) => emit({ kind: 'log', level: 'debug', message }),
      info: (message) => emit({ kind: 'log', level: 'info', message }),
      warn: (message) => emit({ kind: 'log', level: 'warn', message }),
      warnOnce(cause, message) {
        if (!warned.has(cause)) emit({ kind: 'log', level: 'warn', message, onceFor: cause });
        warned.add(cause);
      },
    },
  };
}

export function taskContext(connectorName: string, taskId: number, emit: Emit): TaskContext {
  return {
    ...connectorContext(connectorName, emit),
    taskId,
    waiting: (reason) => emit({ kind: 'waiting', reason }),
    count: (counter, amount) => emit({ kind: 'count', counter, amount }),
  };
}
