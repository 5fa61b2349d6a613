import { parseJson, printJson } from 'omcp-mapgen/runtime';
import { request as httpRequest } from 'undici';

export const MODERN = '2026-07-28';

/** Posts a message, or text as it is. `messages` is what came back, whether as JSON or as events. */
export async function post(url, message, headers = {}) {
  const {
    statusCode,
    headers: received,
    body,
  } = await httpRequest(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...headers,
    },
    body: typeof message === 'string' ? message : printJson(message),
  });
  const text = await body.text();
  const parts =
    received['content-type'] === 'text/event-stream'
      ? Array.from(text.matchAll(/^data: (.*)$/gm), (match) => match[1])
      : [text].filter(Boolean);
  const messages = parts.map((part) => parseJson(part));
  return { status: statusCode, headers: received, messages, answer: messages.at(-1) };
}

export const INITIALIZE = {
  jsonrpc: '2.0',
  id: 0,
  method: 'initialize',
  params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } },
};

/** Opens a 2025 session, and returns a function that posts within it. */
export async function openSession(url, extra = {}) {
  const opened = await post(url, INITIALIZE, extra);
  const headers = {
    ...extra,
    'mcp-session-id': opened.headers['mcp-session-id'],
    'mcp-protocol-version': '2025-11-25',
  };
  await post(url, { jsonrpc: '2.0', method: 'notifications/initialized' }, headers);
  const end = async () => (await httpRequest(url, { method: 'DELETE', headers })).body.dump();
  return Object.assign((message) => post(url, message, headers), { headers, end });
}

export function modernRequest(id, method, { _meta, ...params } = {}) {
  const envelope = {
    'io.modelcontextprotocol/protocolVersion': MODERN,
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  return { jsonrpc: '2.0', id, method, params: { ...params, _meta: { ...envelope, ..._meta } } };
}

export function postModern(url, message, headers) {
  return post(url, message, {
    'mcp-protocol-version': MODERN,
    'mcp-method': message.method,
    'mcp-name': message.params.name,
    ...headers,
  });
}
