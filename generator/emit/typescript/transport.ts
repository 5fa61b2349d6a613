import type { Plan } from '../../ir/plan.js';
import { Expression, literal } from './code.js';
import { printModule } from './module.js';

/** The entry of `omcp-mapgen/runtime` that has the binding, its function there, and what follows `wire` in the call. */
function bindingCall({ binding }: Plan): [entry: string, factory: string, ...settings: unknown[]] {
  switch (binding.kind) {
    case 'grpc':
      return ['grpc', 'grpcBinding', binding.path, ...(binding.metadata ? [binding.metadata] : [])];
    case 'grpc-calls': {
      const [calls, descriptors] = [new Expression('calls'), new Expression('descriptors')];
      return ['grpc', 'grpcCallsBinding', { calls, service: binding.service, descriptors }];
    }
    case 'websocket':
      return ['websocket', 'websocketBinding', { subprotocol: binding.subprotocol, binary: binding.binary }];
    case 'socket':
      return ['socket', 'socketBinding', binding.framing];
    case 'custom':
      return ['custom', 'framedBinding', new Expression('channel')];
  }
}

/** transport.ts. `channelModule` is how the generated folder imports the author's channel. */
export function emitTransport(plan: Plan, channelModule: string | undefined): string {
  const [entry, factory, ...settings] = bindingCall(plan);
  const isCalls = plan.binding.kind === 'grpc-calls';
  const wire = {
    name: plan.name,
    codec: new Expression('codec'),
    numbersIds: plan.ids === 'numbered' || undefined,
    lifecycle: plan.lifecycle,
    exchange: plan.exchange,
  };
  const imports = {
    'omcp-mapgen/runtime': ['typedBinding', 'type Wire'],
    [`omcp-mapgen/runtime/${entry}`]: [factory],
    './codec.js': isCalls ? ['calls', 'codec'] : ['codec'],
    './descriptors.js': isCalls ? ['descriptors'] : [],
  };
  const doc = 'What the binding is told of this mapping.';
  return printModule(imports, [
    ...(channelModule === undefined ? [] : [{ code: `import channel from ${literal(channelModule)};` }]),
    { constant: 'wire', doc, type: 'Wire', value: literal(wire), exported: true },
    { constant: 'binding', value: `${factory}(wire, ${settings.map((each) => literal(each)).join(', ')})` },
    { code: 'export const { clientTransport, listen, serve } = typedBinding(codec, binding);' },
  ]);
}

/** descriptors.ts, which keeps the long lines of base64 out of transport.ts. */
export function emitDescriptors(descriptors: string[]): string {
  const doc = 'What gRPC reflection serves: each .proto file as a FileDescriptorProto, in base64.';
  return printModule({}, [{ constant: 'descriptors', doc, value: literal(descriptors), exported: true }]);
}

export function emitIndex({ binding }: Plan): string {
  const lines = [
    "export { TransportError } from 'omcp-mapgen/runtime';",
    ...(binding.kind.startsWith('grpc') ? ["export { grpcOptions } from 'omcp-mapgen/runtime/grpc';"] : []),
    "export { codec } from './codec.js';",
    "export { clientTransport, listen, serve, wire } from './transport.js';",
    "export type * from './types.js';",
  ];
  return printModule({}, [{ code: lines.join('\n') }]);
}
