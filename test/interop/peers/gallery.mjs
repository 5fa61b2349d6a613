import { McpServer as ServerV1 } from '@modelcontextprotocol/sdk/server/mcp.js';
import { McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { text } from '../../support/sdk.mjs';

/** The first eight bytes of every PNG file, which are not UTF-8. */
export const PNG = Buffer.from('89504e470d0a1a0a', 'hex');
export const IMAGE = { type: 'image', data: 'iVBORw0KGgo=', mimeType: 'image/png' };
export const NOTE = { uri: 'memo://note', mimeType: 'text/plain', text: 'a note' };
export const LOGO = { uri: 'memo://logo', mimeType: 'image/png', blob: IMAGE.data };
export const TOOLS = ['echo', 'add', 'count', 'draw', 'fail'];

function gallery(Server, partsOf) {
  const server = new Server(
    { name: 'gallery', version: '1.0.0' },
    { capabilities: { logging: {}, resources: { subscribe: true } } },
  );
  server.registerTool('echo', { inputSchema: z.object({ text: z.string() }) }, (args) => text(args.text));
  server.registerTool(
    'add',
    { inputSchema: z.object({ terms: z.array(z.number()) }), outputSchema: z.object({ sum: z.number() }) },
    ({ terms: [a, b] }) => ({ ...text(`${a + b}`), structuredContent: { sum: a + b } }),
  );
  server.registerTool('count', {}, async (context) => {
    const { progressToken, notify } = partsOf(context);
    for (const progress of progressToken === undefined ? [] : [1, 2])
      await notify({ method: 'notifications/progress', params: { progressToken, progress, total: 2 } });
    await notify({ method: 'notifications/message', params: { level: 'info', data: 'counting' } });
    // The SDK drops progress that it reads in the same turn as the result.
    await new Promise((resolve) => setTimeout(resolve, 50));
    return text('counted');
  });
  server.registerTool('draw', {}, () => ({ content: [IMAGE] }));
  server.registerTool('fail', {}, () => ({ ...text('out of ink'), isError: true }));
  server.registerResource('note', NOTE.uri, {}, () => ({ contents: [NOTE] }));
  server.registerResource('logo', LOGO.uri, {}, () => ({ contents: [LOGO] }));
  server.registerPrompt('greet', {}, () => ({
    messages: [{ role: 'user', content: text('Hi').content[0] }],
  }));
  return server;
}

/** A server with tools, progress, an image, resources and a failure, for foreign clients to call. */
export const makeGallery = () =>
  gallery(McpServer, ({ mcpReq }) => ({ progressToken: mcpReq._meta?.progressToken, notify: mcpReq.notify }));

/** The same on SDK v1, for a foreign transport to serve. */
export const makeGalleryV1 = () =>
  gallery(ServerV1, (extra) => ({
    progressToken: extra._meta?.progressToken,
    notify: extra.sendNotification,
  }));
