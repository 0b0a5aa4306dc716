import { parseJson } from '../../core/sdk/index.js';
import { canonicalJson } from './document-id.js';
import { nameOf, type Operation, payloadText, type Place, uniqueId } from './operation.js';
import { readDocuments } from './read-documents.js';
import { textAt } from './reply.js';
import type { Server } from './server.js';
import type { Answered } from './triage.js';

/**
 * A data stream keeps the first document of an id, and has no versions. So only its content shows whether a record
 * that met it is a replay. Gives the records that are not, under ids of their own.
 */
export async function displaced(server: Server, taken: readonly Answered[]): Promise<Operation[]> {
  if (taken.length === 0) return [];
  const stored = await readDocuments(server, taken.map(backingPlace), 'tell a replay from a repeated key');
  return taken
    .filter((answer) => {
      const source = stored.get(nameOf(backingPlace(answer))) ?? null;
      return canonicalJson(source) !== canonicalJson(parseJson(payloadText(answer.operation)));
    })
    .map(({ operation }) => ({ ...operation, identity: 'offset', id: uniqueId(operation) }));
}

function backingPlace({ operation: { index, id, routing }, reply }: Answered): Place {
  return { index: textAt(reply.body, 'error', 'index') || index, id, routing };
}
