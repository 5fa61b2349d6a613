import { existsSync, readFileSync } from 'node:fs';
import { register, type LoadHook, type ResolveHook } from 'node:module';
import { pathToFileURL } from 'node:url';

// Node 20 cannot import TypeScript. This file is also the module hooks that teach it to, which Node loads in a thread
// of its own. They touch only the URLs that end in MARK, so the rest of the program is imported as ever.

const MARK = '?omcp-mapgen';

let isRegistered = false;

/** Imports a user's file, which may be TypeScript and may import more of it. */
export function importTypeScript(path: string): Promise<Record<string, unknown>> {
  if (!isRegistered) register(import.meta.url);
  isRegistered = true;
  return import(marked(pathToFileURL(path).href));
}

function marked(url: string): string {
  return /\.([cm]?ts|json)$/.test(url) ? url + MARK : url;
}

export const resolve: ResolveHook = async (specifier, context, next) => {
  if (!context.parentURL?.endsWith(MARK)) return next(specifier, context);
  // The user's file must throw the same TransportError class as the transport that runs it.
  if (/^omcp-mapgen(\/|$)/.test(specifier))
    return next(specifier, { ...context, parentURL: import.meta.url });
  // In TypeScript, `./link.js` and `./link` both name link.ts.
  const endings = ['.ts', '.js', '/index.ts', '/index.js'];
  const spellings = [specifier.replace(/\.([cm]?)js$/, '.$1ts'), ...endings.map((end) => specifier + end)];
  const isFile = (name: string): boolean =>
    /\.[cm]?[jt]s$/.test(name) && existsSync(new URL(name, context.parentURL));
  const found = await next((specifier.startsWith('.') && spellings.find(isFile)) || specifier, context);
  return { ...found, url: marked(found.url) };
};

export const load: LoadHook = async (url, context, next) => {
  if (!url.endsWith(MARK)) return next(url, context);
  const [{ transform }, text] = [
    await import('sucrase'),
    new TextDecoder().decode(readFileSync(new URL(url))),
  ];
  const source = url.endsWith(`.json${MARK}`)
    ? `export default JSON.parse(${JSON.stringify(text)});`
    : transform(text, { transforms: ['typescript'], disableESTransforms: true, filePath: url }).code;
  return { format: 'module', source, shortCircuit: true };
};
