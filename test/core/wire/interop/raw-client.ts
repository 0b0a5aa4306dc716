import { once } from 'node:events';
import net from 'node:net';
import { onTestFinished } from 'vitest';
import { frameOf, skipHeaderTags } from '../../../../core/wire/codec/header.ts';
import { Reader } from '../../../../core/wire/codec/reader.ts';
import { APIS } from '../../../../core/wire/apis/index.ts';
import { Frames } from '../../../../core/wire/frames.ts';

export const apiNamed = (name) => APIS.find((api) => api.name === name);

/** One connection that speaks any version of any API from our schemas, one request at a time. */
export async function rawClient(port: number) {
  const socket = net.connect(port, '127.0.0.1');
  onTestFinished(() => void socket.destroy());
  await once(socket, 'connect');
  const chunks = socket[Symbol.asyncIterator]();
  const frames = new Frames();

  return async (name, request, version = apiNamed(name).versions[1]) => {
    const api = apiNamed(name);
    const codecs = api.at(version);
    const sent = frameOf((writer) => {
      writer.int16(api.key);
      writer.int16(version);
      writer.int32(0);
      writer.int16(3);
      writer.raw(Buffer.from('raw'));
      if (codecs.flexible) writer.varint(0);
      codecs.request.write(writer, request);
    });
    socket.write(Buffer.concat(sent));

    let frame;
    while (!(frame = frames.next(2 ** 24))) {
      const { value, done } = await chunks.next();
      if (done) throw new Error(`The broker hung up on version ${version} of ${name}`);
      frames.push(value);
    }
    const reader = new Reader(frame);
    reader.int32();
    if (codecs.flexible) skipHeaderTags(reader);
    const response = codecs.response.read(reader);
    if (reader.remaining > 0) throw new Error(`Version ${version} of ${name} has more than its schema`);
    return response;
  };
}
