import { createHash, createPrivateKey, createPublicKey, type KeyObject, sign } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { resolve } from 'node:path'
import { MillraceError } from '../../model/problem.ts'
import type { SnowflakeSettings } from './settings.ts'

const KEY_BITS_MIN = 2048

/** Snowflake allows an hour. Less leaves room for a clock that is ahead of its own. */
const JWT_LIFE_S = 30 * 60

const MAKE_A_KEY =
  'Make one with "openssl genpkey -algorithm RSA -out rsa_key.p8", and give the user its public key.'

/** No error quotes the setting: what looks like a path may be a key that has lost its first line. */
export async function readPrivateKey(settings: SnowflakeSettings, folder: string): Promise<KeyObject> {
  const key = decode(await pemOf(settings.privateKey, folder), settings.passphrase)
  if (key.asymmetricKeyType === 'rsa' && (key.asymmetricKeyDetails?.modulusLength ?? 0) >= KEY_BITS_MIN)
    return key
  throw badKey(`"privateKey" is not an RSA key of at least ${KEY_BITS_MIN} bits.`, MAKE_A_KEY)
}

/** As DESCRIBE USER shows it. It is no secret. */
export function fingerprintOf(privateKey: KeyObject): string {
  const publicKey = createPublicKey(privateKey).export({ type: 'spki', format: 'der' })
  return `SHA256:${createHash('sha256').update(publicKey).digest('base64')}`
}

export function keyPairJwt({ account, user }: SnowflakeSettings, key: KeyObject, nowMs: number): string {
  const [accountWithoutRegion] = account.split('.')
  const sub = `${accountWithoutRegion}.${user}`.toUpperCase()
  const iat = Math.floor(nowMs / 1000)
  const signed = [
    { alg: 'RS256', typ: 'JWT' },
    { iss: `${sub}.${fingerprintOf(key)}`, sub, iat, exp: iat + JWT_LIFE_S },
  ]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.')
  return `${signed}.${sign('sha256', Buffer.from(signed), key).toString('base64url')}`
}

async function pemOf(setting: string, folder: string): Promise<string> {
  // A variable that must fit on one line spells its line ends as \n.
  if (setting.includes('-----BEGIN')) return setting.replaceAll('\\n', '\n')
  return readFile(resolve(folder, setting), 'utf8').catch(({ code }: NodeJS.ErrnoException) => {
    throw badKey(
      `"privateKey" is neither PEM text nor a file that can be read (${code}).`,
      'Give the whole text, with its BEGIN and END lines, or a path from the folder of the project file.',
    )
  })
}

function decode(pem: string, passphrase: string | undefined): KeyObject {
  try {
    return createPrivateKey({ key: pem, passphrase: passphrase ?? '' })
  } catch {
    if (!pem.includes('ENCRYPTED')) throw badKey('"privateKey" holds no private key in PEM form.', MAKE_A_KEY)
    throw badKey(
      passphrase ? '"passphrase" does not open the private key.' : 'the private key is encrypted.',
      'Set the connection\'s "passphrase" to the one that the key was made with.',
    )
  }
}

function badKey(cause: string, fix: string): MillraceError {
  return new MillraceError('project', { code: 'bad-private-key', cause, fix })
}
