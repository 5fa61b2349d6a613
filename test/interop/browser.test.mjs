import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';
import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { cli, ROOT, run } from '../support/processes.mjs';
import { makeServer } from '../support/sdk.mjs';
import { load } from '../support/wires.mjs';

async function newPage(options) {
  const executablePath = process.env.CHROMIUM ?? run('which', ['chromium']).stdout.trim();
  const browser = cleanup.closing(await chromium.launch({ executablePath, args: ['--disable-quic'] }));
  return browser.newPage(options);
}

test.each(['websocket', 'websocket-cbor'])('the %s client runs in Chromium, with a token', async (wire) => {
  const contents = `import { Client } from '@modelcontextprotocol/client';
    import { clientTransport } from 'omcp-mapgen/transports/${wire}';
    globalThis.echo = async (url, token) => {
      const client = new Client({ name: 'page', version: '1' }, { versionNegotiation: { mode: 'auto' } });
      await client.connect(clientTransport(url, { token }));
      return [client.getProtocolEra(), (await client.callTool({ name: 'echo', arguments: { text: 'ü🦉' } })).content[0].text];
    };`;
  const bundle = await build({
    stdin: { contents, resolveDir: ROOT },
    bundle: true,
    write: false,
    platform: 'browser',
    tsconfigRaw: {},
  });
  const site = createServer((_, response) => response.end('page')).listen(0, '127.0.0.1');
  await once(cleanup.closing(site), 'listening');
  const { url } = cleanup.closing(
    await (await load(wire)).serve('ws://127.0.0.1:0', makeServer, { token: 'a/b+c=' }),
  );
  const page = await newPage();
  await page.goto(`http://127.0.0.1:${site.address().port}`);
  await page.addScriptTag({ content: bundle.outputFiles[0].text });
  const echo = (token) => page.evaluate((args) => globalThis.echo(...args), [url, token]);
  expect(await echo('a/b+c=')).toEqual(['modern', 'ü🦉']);
  await expect(echo('guess')).rejects.toThrow(/turned away/);
});

test.each([
  ['grpc', 'call_tool {'],
  ['grpc-calls', 'params {'],
  ['websocket-cbor', '"method":'],
  ['socket', '"method":'],
])(
  'the page for %s needs nothing else, fits a phone, searches, and runs the codec both ways',
  async (name, annotation) => {
    const page = await newPage({ viewport: { width: 375, height: 700 } });
    const [requests, errors] = [[], []];
    page
      .on('request', (request) => requests.push(request.url()))
      .on('pageerror', (error) => errors.push(error.message));
    const out = cleanup.folder({});
    expect(cli(['build', name, '--out', out]).status).toBe(0);
    await page.goto(pathToFileURL(join(out, name, 'mapping.html')).href);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(375);
    expect(
      await page.evaluate(
        '[...document.querySelectorAll(\'a[href^="#"]\')].map((a) => a.hash).filter((hash) => !document.getElementById(hash.slice(1)))',
      ),
    ).toEqual([]);

    await page.fill(
      '#try-json',
      '{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"name":"<b>"}}',
    );
    expect(await page.textContent('#try-rows')).toContain(annotation);
    const bytes = await page.inputValue('#try-bytes');
    await page.fill('#try-json', '{');
    expect(await page.textContent('#try-status')).toContain('not valid JSON');
    await page.fill('#try-bytes', `${bytes} `);
    expect(await page.inputValue('#try-json')).toContain('"id": 9007199254740993');

    await page.click('#menu');
    await page.fill('#search', 'logging/setLevel');
    await page.press('#search', 'Enter');
    expect([new URL(page.url()).hash, requests.length, errors]).toEqual(['#loggingsetlevel', 1, []]);
  },
);
