const SEED = 0x9747b28c
const MIX = 0x5bd1e995

const scratch = Buffer.allocUnsafeSlow(4096)

/** The partition that Kafka's Java client picks for a key: by the murmur2 hash of its UTF-8. */
export function partitionOf(key: string, partitions: number): number {
  const bytes = key.length * 3 <= scratch.length ? scratch : Buffer.allocUnsafe(Buffer.byteLength(key))
  return murmur2(bytes, bytes.write(key)) % partitions
}

/** Of the first bytes, and without its sign. */
export function murmur2(bytes: Buffer, length = bytes.length): number {
  const whole = length & ~3
  let hash = SEED ^ length
  for (let at = 0; at < whole; at += 4) {
    const word = Math.imul(bytes.readInt32LE(at), MIX)
    hash = Math.imul(hash, MIX) ^ Math.imul(word ^ (word >>> 24), MIX)
  }
  if (whole < length) hash = Math.imul(hash ^ bytes.readUIntLE(whole, length - whole), MIX)
  hash = Math.imul(hash ^ (hash >>> 13), MIX)
  return (hash ^ (hash >>> 15)) & 0x7fffffff
}
