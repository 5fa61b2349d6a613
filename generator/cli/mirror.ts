import { loadMapping } from '../pipeline/load.js';
import { Mirror } from '../../runtime/harness/verify/mirror.js';
import { Exit } from './exit.js';

export async function runMirror(): Promise<number> {
  const { listen } = await (await loadMapping('socket')).transport();
  const mirror = new Mirror();
  const complain = (error: Error): void => console.error(`omcp-mapgen mirror: ${error.message}`);
  await listen(
    'stdio',
    (transport) => {
      transport.onerror = complain;
      transport.onmessage = (message) =>
        mirror.receive(message).forEach((reply) => transport.send(reply).catch(complain));
      return transport.start();
    },
    { exactIntegers: true },
  );
  return Exit.fine;
}
