import { z } from 'zod'

/** A stored password, with all that is needed to derive `key` again. */
export type PasswordHash = { readonly salt: Buffer; readonly key: Buffer } & (
  | {
      readonly scheme: 'scrypt'
      readonly costLog2: number
      readonly blockSize: number
      readonly lanes: number
    }
  | { readonly scheme: 'pbkdf2-sha512'; readonly iterations: number }
  | { readonly scheme: 'sha512' }
)

/** Nothing in it means anything to YAML, a shell or a `.env` file. */
const SCRYPT = /^scrypt\.([1-9]\d?)\.([1-9]\d?)\.([1-9]\d?)\.([\w-]{22,86})\.([\w-]{43})$/
const MOSQUITTO_PBKDF2 = /^\$7\$([1-9]\d{0,6})\$([A-Za-z\d+/]{16,86}={0,2})\$([A-Za-z\d+/]{86}==)$/
const MOSQUITTO_SHA512 = /^\$6\$([A-Za-z\d+/]{16,86}={0,2})\$([A-Za-z\d+/]{86}==)$/

/** Bounds the memory and time that one log-in takes, as 128 bytes × cost × block size × lanes. */
export const SCRYPT_WORK_BYTES_MAX = 256 * 2 ** 20

export function parseHash(text: string): PasswordHash | undefined {
  return parseScrypt(text) ?? parseMosquitto(text)
}

function parseScrypt(text: string): PasswordHash | undefined {
  const parts = SCRYPT.exec(text)
  if (!parts) return undefined
  const [costLog2, blockSize, lanes] = parts.slice(1, 4).map(Number) as [number, number, number]
  // RFC 7914 asks for the first.
  if (costLog2 >= 16 * blockSize || 128 * 2 ** costLog2 * blockSize * lanes > SCRYPT_WORK_BYTES_MAX)
    return undefined
  return { scheme: 'scrypt', costLog2, blockSize, lanes, ...saltAndKey(parts) }
}

function parseMosquitto(text: string): PasswordHash | undefined {
  const pbkdf2 = MOSQUITTO_PBKDF2.exec(text)
  if (pbkdf2) return { scheme: 'pbkdf2-sha512', iterations: Number(pbkdf2[1]), ...saltAndKey(pbkdf2) }
  const sha512 = MOSQUITTO_SHA512.exec(text)
  return sha512 ? { scheme: 'sha512', ...saltAndKey(sha512) } : undefined
}

function saltAndKey(parts: readonly string[]): { salt: Buffer; key: Buffer } {
  const [salt = '', key = ''] = parts.slice(-2)
  return { salt: Buffer.from(salt, 'base64'), key: Buffer.from(key, 'base64') }
}

const error = 'expected the hash of a password, as `millrace hash-password` prints it'

/** A setting that holds a hash. Its error never repeats the value, which may be a plain password. */
export const passwordHash = z.string({ error }).refine((text) => parseHash(text) !== undefined, { error })
