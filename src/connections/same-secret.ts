import { createHash, timingSafeEqual } from 'node:crypto'

/** Gives a test for this secret. Digests have one length, so the time that it takes tells nothing of the secret. */
export function sameSecretAs(secret: string): (given: string) => boolean {
  const expected = digest(secret)
  return (given) => timingSafeEqual(digest(given), expected)
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest()
}
