import { once } from 'node:events';
import { fromBinary } from '@bufbuild/protobuf';
import { FileDescriptorProtoSchema } from '@bufbuild/protobuf/wkt';
import * as grpc from '@grpc/grpc-js';
import protobuf from 'protobufjs';
import { describe, expect, test } from 'vitest';
import { addStandardServices } from '../../dist/runtime/bindings/grpc/standard-services.js';
import { cleanup } from '../support/cleanup.mjs';
import { ADDRESSES, echoing, load } from '../support/wires.mjs';

// Requests and answers are bytes, written from the field numbers of gRPC's health.proto and reflection.proto.

const SERVICE = 'omcp.v1.McpCallService';
const raw = (bytes) => bytes;

const field = (number, ...parts) =>
  Buffer.from(
    protobuf.Writer.create()
      .uint32(number * 8 + 2)
      .bytes(Buffer.concat(parts.map((part) => Buffer.from(part))))
      .finish(),
  );

/** The contents of each length-delimited field of that number. */
function fieldsOf(bytes, number) {
  const [reader, found] = [protobuf.Reader.create(bytes), []];
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === number * 8 + 2) found.push(Buffer.from(reader.bytes()));
    else reader.skipType(tag % 8);
  }
  return found;
}

const clientOf = (host) => cleanup.closing(new grpc.Client(host, grpc.credentials.createInsecure()));

async function start() {
  const server = cleanup.closing(await (await load('grpc-calls')).listen(ADDRESSES.grpc, echoing));
  return { server, client: clientOf(new URL(server.url).host) };
}

test('health answers Check and List, and tells a watcher when the server stops', async () => {
  const { server, client } = await start();
  const [SERVING, NOT_SERVING, SERVICE_UNKNOWN] = [1, 2, 3].map((status) => Buffer.of(8, status));
  const ask = (rpc, request) =>
    new Promise((resolve) =>
      client.makeUnaryRequest(`/grpc.health.v1.Health/${rpc}`, raw, raw, request, (error, answer) =>
        resolve(error?.code ?? answer),
      ),
    );
  expect(await ask('Check', Buffer.of())).toEqual(SERVING);
  expect(await ask('Check', field(1, SERVICE))).toEqual(SERVING);
  expect(await ask('Check', field(1, 'other'))).toBe(grpc.status.NOT_FOUND);
  expect(await ask('Check', Buffer.of(10, 99))).toBe(grpc.status.INTERNAL);
  const listed = fieldsOf(await ask('List', Buffer.of()), 1);
  expect(listed.map((entry) => [fieldsOf(entry, 1).join(), ...fieldsOf(entry, 2)])).toEqual([
    ['', SERVING],
    [SERVICE, SERVING],
  ]);

  const watch = (name) =>
    client
      .makeServerStreamRequest('/grpc.health.v1.Health/Watch', raw, raw, field(1, name))
      .on('error', () => {});
  const other = watch('other');
  expect(await once(other, 'data')).toEqual([SERVICE_UNKNOWN]);
  other.cancel();
  const own = watch(SERVICE);
  expect(await once(own, 'data')).toEqual([SERVING]);
  const closed = server.close();
  expect(await once(own, 'data')).toEqual([NOT_SERVING]);
  own.cancel();
  await closed;
});

describe.each(['v1', 'v1alpha'])('reflection %s', (version) => {
  function asker(client) {
    const call = client.makeBidiStreamRequest(
      `/grpc.reflection.${version}.ServerReflection/ServerReflectionInfo`,
      raw,
      raw,
    );
    cleanup.add(() => once(call.end().resume(), 'end'));
    return async (request) => {
      call.write(Buffer.concat([field(1, 'box'), request]));
      return (await once(call, 'data'))[0];
    };
  }
  const filesIn = (answer) =>
    fieldsOf(fieldsOf(answer, 4)[0], 1).map((bytes) => fromBinary(FileDescriptorProtoSchema, bytes));
  const errorCodeIn = (answer) => fieldsOf(answer, 7)[0][1];

  test('lists the services, and gives each file with all that it imports', async () => {
    const ask = asker((await start()).client);
    const listed = await ask(field(7, ''));
    expect(fieldsOf(listed, 1).join()).toBe('box');
    expect(fieldsOf(listed, 2)).toEqual([Buffer.concat([field(1, 'box'), field(7, '')])]);
    expect(
      fieldsOf(fieldsOf(listed, 6)[0], 1)
        .flatMap((each) => fieldsOf(each, 1))
        .map(String),
    ).toEqual([SERVICE, 'grpc.health.v1.Health']);

    const files = filesIn(await ask(field(4, `${SERVICE}.CallTool`)));
    const names = files.map(({ name }) => name);
    expect(names).toEqual(
      expect.arrayContaining(['omcp/v1/common.proto', ...files.flatMap(({ dependency }) => dependency)]),
    );
    expect(names[0]).toBe('omcp/v1/calls.proto');
    expect(filesIn(await ask(field(3, 'omcp/v1/tools.proto')))[0].name).toBe('omcp/v1/tools.proto');
    expect(errorCodeIn(await ask(field(4, 'constructor')))).toBe(grpc.status.NOT_FOUND);
    expect(errorCodeIn(await ask(field(3, 'nothing.proto')))).toBe(grpc.status.NOT_FOUND);
    expect(errorCodeIn(await ask(Buffer.of()))).toBe(grpc.status.UNIMPLEMENTED);
  });

  test('finds extensions', async () => {
    const extension = field(7, field(1, 'note'), field(2, '.acme.Call'), [0x18, 100]);
    const server = new grpc.Server();
    cleanup.add(() => server.forceShutdown());
    addStandardServices(server, 'acme.Mcp', [
      Buffer.concat([field(1, 'more.proto'), extension]).toString('base64'),
    ]);
    const port = await new Promise((resolve) =>
      server.bindAsync('127.0.0.1:0', grpc.ServerCredentials.createInsecure(), (_, bound) => resolve(bound)),
    );
    const ask = asker(clientOf(`127.0.0.1:${port}`));
    expect(fieldsOf(await ask(field(6, 'acme.Call')), 5)).toEqual([
      Buffer.concat([field(1, 'acme.Call'), field(2, [100])]),
    ]);
    expect(filesIn(await ask(field(5, field(1, 'acme.Call'), [0x10, 100])))[0].name).toBe('more.proto');
    expect(errorCodeIn(await ask(field(5, field(1, 'acme.Call'), [0x10, 101])))).toBe(grpc.status.NOT_FOUND);
    expect(errorCodeIn(await ask(field(6, 'acme.Other')))).toBe(grpc.status.NOT_FOUND);
  });
});
