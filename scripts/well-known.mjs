// Writes the files that come with protoc as .proto text, and the annotations as a descriptor, so that `build` needs
// neither protoc nor a library that is slow to load.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { Report } from '../dist/generator/diagnostics/report.js';
import { describeFiles } from '../dist/generator/plan/bindings/descriptors.js';
import { printerFor } from '../dist/generator/read/descriptors/print.js';
import { PrintedSource } from '../dist/generator/read/descriptors/set.js';
import { Files } from '../dist/generator/read/files.js';
import { Protos } from '../dist/generator/read/protos.js';
import { ANNOTATIONS_DESCRIPTOR, ANNOTATIONS_FILE } from '../dist/generator/read/well-known.js';

function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

const { exports } = JSON.parse(readFileSync('node_modules/@bufbuild/protobuf/package.json', 'utf8'));
const entries = Object.keys(exports).filter((entry) => entry.startsWith('./wkt/google/'));
const modules = await Promise.all(entries.map((entry) => import(`@bufbuild/protobuf${entry.slice(1)}`)));
// protobuf-es takes the imports off the descriptors that it embeds.
const descriptors = modules
  .flatMap((module) => Object.values(module).filter(({ kind }) => kind === 'file'))
  .map(({ proto, dependencies }) =>
    Object.assign(proto, { dependency: dependencies.map((file) => file.proto.name) }),
  );
const print = printerFor(descriptors);
for (const file of descriptors)
  write(`dist/imports/${file.name}`, new PrintedSource(file.name, print(file)).text);

const report = new Report();
const protos = new Protos(new Files(report), [resolve('spec')], report);
protos.read([{ name: ANNOTATIONS_FILE }]);
protos.loadOptionFiles();
if (!protos.link()) throw new Error(report.diagnostics[0].message);
write(ANNOTATIONS_DESCRIPTOR, Buffer.from(describeFiles(protos).at(-1), 'base64'));
