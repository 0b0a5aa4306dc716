import { path } from './api.js';

export const links = {
  connector: (name: string): string => path`#/connectors/${name}`,
  edit: (name: string): string => path`#/edit/${name}`,
  letters: (name: string): string => path`#/dead-letters/${name}`,
  topic: (name: string): string => path`#/topics/${name}`,
};
