/** Each line is tagged with the connector and task, and the config's secrets are masked in it. */
export interface Logger {
  debug(message: string): void;
  info(message: string): void;
  warn(message: string): void;
  /** Logs only the first time that this task gives this `cause`. */
  warnOnce(cause: string, message: string): void;
}

export interface ConnectorContext {
  readonly connectorName: string;
  readonly log: Logger;
}

export interface TaskContext extends ConnectorContext {
  readonly taskId: number;
  /** Says in the task's status what holds it up, until called again with undefined. */
  waiting(reason: string | undefined): void;
  /** Adds to a named counter in the task's status. Call it once a batch, not once a record. */
  count(counter: string, amount: number): void;
}
