import { join } from 'node:path';
import { loadMapping } from 'omcp-mapgen';
import { cli } from '../../support/processes.mjs';

/** The transport that `init --from` drafts for a proto, with no edit. `mapping` is the path of the draft. */
export async function draft(cleanup, proto) {
  const cwd = cleanup.folder();
  const { status, stderr } = cli(['init', '--name', 'peer', '--from', proto], { cwd });
  if (status !== 0) throw new Error(stderr);
  const mapping = join(cwd, 'mappings/peer/mapping.yaml');
  return { mapping, ...(await (await loadMapping(mapping)).transport()) };
}
