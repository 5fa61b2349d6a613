import type { Plan } from '../../ir/plan.js';
import { Expression, literal } from './code.js';
import { printModule } from './module.js';

interface Tie {
  entry: string;
  factory: string;
  settings: unknown;
  metadata?: object;
}

function tieFor({ binding }: Plan): Tie {
  switch (binding.kind) {
    case 'grpc':
      return { entry: 'grpc', factory: 'grpcBinding', settings: binding.path, metadata: binding.metadata };
    case 'grpc-calls': {
      const { service, descriptors } = binding;
      return {
        entry: 'grpc',
        factory: 'grpcCallsBinding',
        settings: { calls: new Expression('calls'), service, descriptors },
      };
    }
    case 'websocket':
      return {
        entry: 'websocket',
        factory: 'websocketBinding',
        settings: { subprotocol: binding.subprotocol, binary: binding.binary },
      };
    case 'socket':
      return { entry: 'socket', factory: 'socketBinding', settings: binding.framing };
    case 'custom':
      return { entry: 'custom', factory: 'framedBinding', settings: new Expression('channel') };
  }
}

/** `channelModule` is how the generated folder imports the author's channel. */
export function emitTransport(plan: Plan, channelModule: string | undefined): string {
  const { entry, factory, settings, metadata } = tieFor(plan);
  const args = [settings, ...(metadata ? [metadata] : [])].map((each) => literal(each));
  const wire = {
    name: plan.name,
    codec: new Expression('codec'),
    numbersIds: plan.ids === 'numbered' || undefined,
    lifecycle: plan.lifecycle,
    exchange: plan.exchange,
  };
  return printModule(
    {
      'omcp-mapgen/runtime': ['type Wire'],
      [`omcp-mapgen/runtime/${entry}`]: [factory],
      './codec.js': plan.binding.kind === 'grpc-calls' ? ['calls', 'codec'] : ['codec'],
    },
    [
      ...(channelModule === undefined ? [] : [{ code: `import channel from ${literal(channelModule)};` }]),
      {
        constant: 'wire',
        doc: 'What the binding is told of this mapping.',
        type: 'Wire',
        value: literal(wire),
        exported: true,
      },
      { code: `export const { clientTransport, listen, serve } = ${factory}(wire, ${args.join(', ')});` },
    ],
  );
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
