import { gunzipSync, gzipSync } from 'node:zlib'
import { compressionsAlgorithms } from '@platformatic/kafka'
import type { Compression } from '../settings.ts'

export interface Codec {
  compress(bytes: Buffer): Buffer
  decompress(bytes: Buffer): Buffer
}

const { lz4, snappy, zstd } = compressionsAlgorithms

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1')
const XERIAL_HEADER_BYTES = 16

/** Java clients write snappy as a list of blocks, and others as one bare block. All read both. */
function unsnappy(bytes: Buffer): Buffer {
  if (!bytes.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return snappy.decompressSync(bytes)
  const blocks: Buffer[] = []
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length; ) {
    const end = at + 4 + bytes.readUInt32BE(at)
    blocks.push(snappy.decompressSync(bytes.subarray(at + 4, end)))
    at = end
  }
  return Buffer.concat(blocks)
}

export const CODECS: Readonly<Record<Compression, Codec>> = {
  none: { compress: (bytes) => bytes, decompress: (bytes) => bytes },
  gzip: { compress: (bytes) => gzipSync(bytes, { level: 1 }), decompress: gunzipSync },
  snappy: { compress: snappy.compressSync, decompress: unsnappy },
  lz4: { compress: lz4.compressSync, decompress: lz4.decompressSync },
  // Node has zstd from 22.15 on.
  zstd: zstd.available
    ? { compress: zstd.compressSync, decompress: zstd.decompressSync }
    : await import('./zstd.ts').then(({ zstdCompress, zstdDecompress }) => ({
        compress: zstdCompress,
        decompress: zstdDecompress,
      })),
}
