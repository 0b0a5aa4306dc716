import fs from 'node:fs';
import fsp from 'node:fs/promises';
import path from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { LocalStore } from '../../../connectors/storage/local-store.ts';
import { parseStoreUrl } from '../../../connectors/storage/store-url.ts';
import { FatalError, TransientError } from '../../../core/sdk/index.ts';
import { tempDir } from '../../support/temp-dir.ts';

afterEach(() => vi.restoreAllMocks());

describe('store.url', () => {
  it.each([
    ['file:///data/lake/', '/data/lake'],
    ['FILE:/data', '/data'],
    ['file://localhost/data', '/data'],
    ['file:///my%20lake/größe #1?/100%25', '/my lake/größe #1?/100%'],
    ['file:./lake', path.resolve('lake')],
    ['file://./lake', path.resolve('lake')],
  ])('reads %s', (url, folder) => {
    expect(parseStoreUrl(url).folder).toBe(folder);
  });

  it.each([
    ['/data', /not a URL/],
    ['file://data/lake', /names a host/],
    ['file:', /names no folder/],
    ['file:///100%', /%25/],
    ['gs://key:secret@bucket', /^gs:\/\/ is not supported(?!.*secret)/],
  ])('refuses %s', (url, message) => {
    expect(() => parseStoreUrl(url)).toThrow(message);
  });
});

describe('the local store', () => {
  it('lets exactly one of several rivals create a file', async () => {
    const dir = tempDir();
    const rivals = ['a', 'b', 'c', 'd'];
    const won = await Promise.all(
      rivals.map((name) => new LocalStore(dir).createIfAbsent('x/y', name, name)),
    );
    expect(rivals.filter((_, i) => won[i])).toEqual([fs.readFileSync(path.join(dir, 'x/y'), 'utf8')]);
    expect(fs.readdirSync(dir)).toEqual(['x']);
  });

  it('does not carry on a staged file that was removed', async () => {
    const store = new LocalStore(tempDir());
    const file = store.stage('staged');
    await file.append([Buffer.from('start')]);
    await store.remove('staged');
    await expect(file.seal([Buffer.from('end')])).rejects.toThrow(TransientError);
  });

  it('finishes a write that the system cut short', async () => {
    const dir = tempDir();
    const open = fsp.open;
    vi.spyOn(fsp, 'open').mockImplementationOnce(async (...args) => {
      const handle = await open(...args);
      return Object.assign(handle, { writev: () => handle.write('abcd') });
    });
    await new LocalStore(dir).stage('file').seal(['abc', 'def', 'ghi'].map((text) => Buffer.from(text)));
    expect(fs.readFileSync(path.join(dir, 'file'), 'utf8')).toBe('abcdefghi');
  });

  // The errors are planted, because no folder is closed to root.
  it.each([
    ['EACCES', FatalError, /^Cannot write to ".*": permission denied\..*store\.url\.$/],
    ['ENOSPC', TransientError, /the disk is full/],
    ['EROFS', TransientError, /read-only/],
  ])('classifies %s', async (code, kind, message) => {
    vi.spyOn(fsp, 'open').mockRejectedValue(Object.assign(new Error(code), { code }));
    const error = await new LocalStore(tempDir())
      .stage('file')
      .seal([])
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(kind);
    expect(error.message).toMatch(message);
  });
});
