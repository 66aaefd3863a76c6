// zstd for versions of Node that lack it.

import { Zstd } from '@hpcc-js/wasm-zstd'
import { decompress } from 'fzstd'

const LEVEL = 1

const compressor = await Zstd.load()

export function zstdCompress(bytes: Buffer): Buffer {
  return asBuffer(compressor.compress(bytes, LEVEL))
}

/** The compressor's own library guesses the size of a frame that does not state it, as Java's frames do not. */
export function zstdDecompress(bytes: Buffer): Buffer {
  return asBuffer(decompress(bytes))
}

function asBuffer({ buffer, byteOffset, byteLength }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, byteLength)
}
