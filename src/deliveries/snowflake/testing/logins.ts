import { createHash, type KeyObject, randomUUID, verify } from 'node:crypto'
import type { IncomingHttpHeaders } from 'node:http'
import type { Clock } from '../../../model/clock.ts'
import { Rejection } from './rejection.ts'

const HOUR_S = 3600

export interface User {
  /** `ACCOUNT.USER`, in upper case. */
  readonly subject: string
  readonly publicKey: KeyObject
}

/** The double's checks of key-pair JWTs and scoped tokens. They share no code with the client. */
export class Logins {
  /** The scope of each token that was issued. */
  readonly scopes: string[] = []
  readonly #user: User
  readonly #clock: Clock
  readonly #expiriesMs = new Map<string, number>()

  constructor(user: User, clock: Clock) {
    this.#user = user
    this.#clock = clock
  }

  checkJwt(headers: IncomingHttpHeaders): void {
    const isKeyPair = headers['x-snowflake-authorization-token-type'] === 'KEYPAIR_JWT'
    const fault = isKeyPair ? this.#faultOf(bearerOf(headers)) : 'type'
    if (fault) throw new Rejection(401, '390144', `JWT token is invalid: ${fault}`)
  }

  issue(form: URLSearchParams, ingestHost: string): string {
    const scope = form.get('scope') ?? ''
    if (form.get('grant_type') !== 'urn:ietf:params:oauth:grant-type:jwt-bearer')
      throw new Rejection(400, 'INVALID_GRANT', 'Unknown grant type')
    if (!scope.split(' ').includes(ingestHost)) throw new Rejection(400, 'INVALID_SCOPE', 'Unknown host')
    const token = `scoped.${randomUUID()}`
    this.scopes.push(scope)
    this.#expiriesMs.set(token, this.#clock.nowMs() + HOUR_S * 1000)
    return token
  }

  checkScoped(headers: IncomingHttpHeaders): void {
    if ((this.#expiriesMs.get(bearerOf(headers)) ?? 0) <= this.#clock.nowMs())
      throw new Rejection(401, '390318', 'OAuth access token expired')
  }

  expireTokens(): void {
    this.#expiriesMs.clear()
  }

  #faultOf(jwt: string): string | undefined {
    const { subject, publicKey } = this.#user
    const [header = '', claims = '', signature = ''] = jwt.split('.')
    if (
      !verify(
        'RSA-SHA256',
        Buffer.from(`${header}.${claims}`),
        publicKey,
        Buffer.from(signature, 'base64url'),
      )
    )
      return 'signature'
    const { iss, sub, iat, exp } = decode(claims)
    const der = publicKey.export({ type: 'spki', format: 'der' })
    const nowS = this.#clock.nowMs() / 1000
    if (decode(header).alg !== 'RS256') return 'algorithm'
    if (sub !== subject) return 'subject'
    if (iss !== `${subject}.SHA256:${createHash('sha256').update(der).digest('base64')}`) return 'fingerprint'
    return iat <= nowS && nowS < exp && exp - iat <= HOUR_S ? undefined : 'time'
  }
}

function bearerOf({ authorization }: IncomingHttpHeaders): string {
  return /^Bearer (.+)/.exec(authorization ?? '')?.[1] ?? ''
}

function decode(part: string) {
  return JSON.parse(Buffer.from(part, 'base64url').toString())
}
