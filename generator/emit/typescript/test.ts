import type { Plan } from '../../ir/plan.js';
import { literal } from './code.js';
import { MARK } from './module.js';
import { render } from '../templates.js';

/** Where the generated tests listen. A custom channel has no address that we could know. */
export const TEST_ADDRESSES = {
  grpc: 'grpc://127.0.0.1:0',
  'grpc-calls': 'grpc://127.0.0.1:0',
  websocket: 'ws://127.0.0.1:0',
  socket: 'tcp://127.0.0.1:0',
  custom: undefined,
};

export function emitTest({ name, binding }: Plan): string {
  const address = TEST_ADDRESSES[binding.kind];
  const variable = `OMCP_${name.replace(/\W/g, '_').toUpperCase()}_ADDRESS`;
  return render('test/roundtrip.test.ts', {
    mark: MARK,
    name: literal(name),
    address: address && literal(address),
    variable,
  });
}
