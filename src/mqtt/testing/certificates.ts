// Node reads certificates but cannot make them, and the tests may count on nothing but Node.
import { generateKeyPairSync, type KeyObject, randomBytes, sign } from 'node:crypto'

/** `cert` and `key` are PEM, named as the options of `node:tls` are. */
export interface Identity {
  readonly name: string
  readonly cert: string
  readonly key: string
}

const SEQUENCE = 0x30
const TRUE = der(0x01, Buffer.from([0xff]))
const ECDSA_WITH_SHA256 = der(SEQUENCE, oid('2a8648ce3d040302'))
const IS_AUTHORITY = der(SEQUENCE, oid('551d13'), TRUE, der(0x04, der(SEQUENCE, TRUE)))
const LOOPBACK_NAMES = der(
  SEQUENCE,
  der(0x82, Buffer.from('localhost')),
  der(0x87, Buffer.from([127, 0, 0, 1])),
)
const IS_LOOPBACK = der(SEQUENCE, oid('551d11'), der(0x04, LOOPBACK_NAMES))

/** Without an issuer, an authority. With one, a certificate for localhost and 127.0.0.1. Valid from 2020. */
export function makeIdentity(name: string, issuer?: Identity, lastYear = 2099): Identity {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' })
  const key = privateKey.export({ type: 'pkcs8', format: 'pem' }) as string
  const body = bodyOf(name, issuer, publicKey, lastYear)
  const signature = der(0x03, Buffer.from([0]), sign('sha256', body, issuer?.key ?? key))
  const lines = der(SEQUENCE, body, ECDSA_WITH_SHA256, signature)
    .toString('base64')
    .replace(/.{1,64}/g, '$&\n')
  return { name, key, cert: `-----BEGIN CERTIFICATE-----\n${lines}-----END CERTIFICATE-----\n` }
}

/** The TBSCertificate of RFC 5280. */
function bodyOf(name: string, issuer: Identity | undefined, publicKey: KeyObject, lastYear: number): Buffer {
  return der(
    SEQUENCE,
    der(0xa0, der(0x02, Buffer.from([2]))),
    der(0x02, Buffer.from([1]), randomBytes(8)),
    ECDSA_WITH_SHA256,
    commonName(issuer?.name ?? name),
    der(SEQUENCE, der(0x17, Buffer.from('200101000000Z')), der(0x18, Buffer.from(`${lastYear}1231000000Z`))),
    commonName(name),
    publicKey.export({ type: 'spki', format: 'der' }),
    der(0xa3, der(SEQUENCE, issuer ? IS_LOOPBACK : IS_AUTHORITY)),
  )
}

function commonName(name: string): Buffer {
  return der(SEQUENCE, der(0x31, der(SEQUENCE, oid('550403'), der(0x0c, Buffer.from(name)))))
}

function oid(hex: string): Buffer {
  return der(0x06, Buffer.from(hex, 'hex'))
}

function der(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts)
  const size = content.length
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff]
  return Buffer.concat([Buffer.from([tag, ...length]), content])
}
