export type { HttpClientOptions } from '../bindings/http/client-end.js';
export { httpClientTransport } from '../bindings/http/client.js';
export { listenHttp, type HttpListenOptions } from '../bindings/http/listen.js';
export { sseClientTransport } from '../bindings/http/sse-client.js';
export { startProxy } from '../proxy/relay.js';
export type { Call, ProxyOptions } from '../proxy/types.js';
