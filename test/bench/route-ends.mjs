import { httpClientTransport, listenHttp } from 'omcp-mapgen/proxy';
import { ADDRESSES, load } from '../support/wires.mjs';

export const ENDPOINTS = { http: 'http://127.0.0.1:0/mcp', ...ADDRESSES };

export const endsOf = (name) =>
  name === 'http' ? { listen: listenHttp, clientTransport: httpClientTransport } : load(name);
