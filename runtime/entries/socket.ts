export { socketBinding, type SocketClientOptions } from '../bindings/socket/index.js';
export type { Command } from '../bindings/socket/child.js';
export type { Streams } from '../bindings/socket/streams.js';
