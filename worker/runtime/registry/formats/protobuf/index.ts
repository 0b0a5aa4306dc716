import type { Format } from '../format.js';
import { breakingChanges } from './changes.js';
import { parseProto, type ProtoFile } from './files.js';
import { exactIdentity, normalizedIdentity } from './identity.js';

export const protobuf: Format<ProtoFile> = {
  parse: parseProto,
  spell: ({ text }, normalize) => ({
    text,
    identity: (normalize ? normalizedIdentity : exactIdentity)(text),
  }),
  problems: breakingChanges,
};
