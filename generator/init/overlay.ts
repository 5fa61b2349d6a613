import { dirname, resolve } from 'node:path';
import type { Mapping } from '../../spec/mapping.js';
import { Report } from '../diagnostics/report.js';
import { MappingError } from '../load.js';
import { readAnnotations } from '../read/annotations.js';
import { Files, portablePath } from '../read/files.js';
import { findNamed } from '../read/names.js';
import { Places } from '../read/places.js';
import { Protos } from '../read/protos.js';
import { Draft } from './draft.js';
import { settle } from './settle.js';
import { readShape, type ServiceShape } from './shape.js';

export interface OverlayRequest {
  /** Where the overlay will be, as its paths are relative. */
  path: string;
  name: string;
  from: string[];
  include: string[];
  service?: string;
}

const HEADER = `How these protos carry MCP. What could not be matched is under \`refuse\`: a message that needs it is
turned away with an error. Where losing it would do no harm, change \`refuse\` to \`drop\`.
Comments here carry over into the published document.`;

/** Writes a YAML overlay for protos that know nothing of us. */
export function draftOverlay({ path, name, from, include, service }: OverlayRequest): {
  text: string;
  shape: ServiceShape;
} {
  const report = new Report();
  const protos = new Protos(
    new Files(report),
    [process.cwd(), ...include.map((folder) => resolve(folder))],
    report,
  );
  protos.read(
    from.map((input) => ({ name: input })),
    { service },
  );
  const isLinked = report.errorCount === 0 && protos.link();
  const start = protos.files[0]?.index.source.at();
  const chosen =
    isLinked && service !== undefined
      ? findNamed(protos.services, 'service', service, start!, report)
      : undefined;
  if (report.errorCount > 0) throw new MappingError(report.diagnostics);

  const near = (target: string): string => portablePath(dirname(path), target) || '.';
  const draft = new Draft();
  draft.set(['name'], name);
  draft.set(['encoding'], { protobuf: [...new Set(protos.inputs)].map(near) });
  if (include.length > 0)
    draft.set(
      ['include'],
      include.map((folder) => near(resolve(folder))),
    );
  const shape = readShape(protos, chosen ? [chosen] : protos.services, draft);
  if (!shape) {
    const help = 'MCP needs RPCs named after its methods, such as CallTool, or a message that holds JSON-RPC';
    report.add('invalid-binding', start!, { problem: 'nothing in these protos looks like MCP', help });
    throw new MappingError(report.diagnostics);
  }
  const places = new Places(start!);
  settle(
    { path, places, protos, mapping: readAnnotations(protos, places, report) as unknown as Mapping },
    draft,
  );
  return { text: draft.toYaml(protos, HEADER), shape };
}
