// `npm run bench`, or `npm run bench -- codecs wires` for some parts. docs/figures.md has the method.
import { cpus } from 'node:os';

const PARTS = {
  codecs: async () => (await import('./codecs.mjs')).benchCodecs(),
  shapes: async () => (await import('./codecs.mjs')).benchShapes(),
  struct: async () => (await import('./struct.mjs')).benchStruct(),
  wires: async () => (await import('./wires.mjs')).benchWires(),
  proxy: async () => (await import('./proxy.mjs')).benchProxy(),
  routes: async () => (await import('./routes.mjs')).benchRoutes(),
  commands: async () => (await import('./commands.mjs')).benchCommands(),
};

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = wanted.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) throw new Error(`there is no part ${unknown}: use ${Object.keys(PARTS).join(', ')}`);
console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}`);
for (const name of wanted) await PARTS[name]();
