import { Client } from '@modelcontextprotocol/client';
import { acceptedContent, inputRequired, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';

export const text = (value) => ({ content: [{ type: 'text', text: value }] });

const NAME_FORM = {
  message: 'Who?',
  requestedSchema: { type: 'object', properties: { name: { type: 'string' } } },
};
const QUESTION = { messages: [{ role: 'user', content: { type: 'text', text: 'Hello?' } }], maxTokens: 10 };

/** A server of SDK v2 with a tool for each thing that a transport has to carry. `events` hears what its handlers see. */
export function makeServer({ events, label = 'fixture' } = {}) {
  const capabilities = { logging: {}, resources: { subscribe: true, listChanged: true } };
  const server = new McpServer({ name: label, version: '1.0.0' }, { capabilities });
  const tool = (name, shape, handler) => server.registerTool(name, { inputSchema: z.object(shape) }, handler);
  tool('echo', { text: z.string() }, (args) => text(args.text));
  tool('large', { bytes: z.number() }, ({ bytes }) => text('x'.repeat(bytes)));
  tool('whoami', {}, (_, { http }) => text(http?.authInfo?.clientId ?? label));
  tool('sleep', { ms: z.number() }, async ({ ms }, { mcpReq: { signal } }) => {
    events?.emit('started');
    signal.addEventListener('abort', () => events?.emit('aborted'));
    await new Promise((resolve) => setTimeout(resolve, ms).unref());
    return text(label);
  });
  tool('count', { to: z.number() }, async ({ to }, { mcpReq }) => {
    for (let progress = 1; progress <= to; progress++) {
      await mcpReq.notify({
        method: 'notifications/progress',
        params: { progressToken: mcpReq._meta.progressToken, progress },
      });
    }
    return text('counted');
  });
  tool('ask', {}, (_, { mcpReq: { inputResponses } }) => {
    const form = acceptedContent(inputResponses, 'form');
    if (form) return text(`${form.name}: ${inputResponses.model.content.text}`);
    return inputRequired({
      inputRequests: { form: inputRequired.elicit(NAME_FORM), model: inputRequired.createMessage(QUESTION) },
    });
  });
  tool('grow', {}, () => {
    tool('grown', {}, () => text(''));
    return text('grown');
  });
  server.registerResource('note', 'memo://note', {}, ({ href }) => ({
    contents: [{ uri: href, text: 'a note' }],
  }));
  return server;
}

export async function connectClient(transport, era = 'modern') {
  const options = {
    capabilities: { sampling: {}, elicitation: {} },
    versionNegotiation: { mode: era === 'modern' ? 'auto' : 'legacy' },
  };
  const client = new Client({ name: 'tester', version: '1.0.0' }, options);
  client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { name: 'Ada' } }));
  client.setRequestHandler('sampling/createMessage', () => ({
    role: 'assistant',
    model: 'm',
    content: { type: 'text', text: 'Hi' },
  }));
  await client.connect(transport);
  return client;
}

export async function callText(client, name, args = {}, options) {
  return (await client.callTool({ name, arguments: args }, options)).content[0].text;
}
