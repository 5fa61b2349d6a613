export { cborEncoding } from '../codec/cbor.js';
