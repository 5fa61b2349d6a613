export { cborEncoding } from '../codec/cbor/encoding.js';
