import { z } from 'zod'
import { sameSecretAs } from '../../connections/same-secret.ts'
import type { Clock } from '../../model/clock.ts'
import { MillraceError } from '../../model/problem.ts'
import { Passwords, type Verdict } from '../../mqtt/access/passwords.ts'
import type { ServerSettings } from '../../project/settings.ts'
import { Expiring } from './expiring.ts'
import { binaryFormat, DEFAULT_FORMAT, type Format, responseOptions } from './format.ts'
import { choice, databaseName, ownerName, PLACE, shape } from './params.ts'

const SESSIONS_MAX = 1000
const IDLE_SECONDS_MAX = 30 * 86_400

export const api = choice(['admin', 'db', 'hub', 'mq', 'transform'], { hub: [''] })
export const debug = choice(['none', 'min', 'max'])
/** 0 asks for no end, and gets the longest time. */
const idleSeconds = z
  .int()
  .min(0)
  .transform((seconds) => Math.min(seconds || IDLE_SECONDS_MAX, IDLE_SECONDS_MAX))

export const logInParams = shape({
  username: z.string().max(256).default(''),
  password: z.string().max(4096).default(''),
  description: z.string().max(4096).optional(),
  defaultApi: api.default('hub'),
  defaultDebug: debug.default('none'),
  defaultDatabaseName: databaseName,
  defaultOwnerName: ownerName,
  defaultBinaryFormat: binaryFormat.default('hex'),
  defaultVariantFormat: choice(['json']).optional(),
  defaultResponseOptions: responseOptions.optional(),
  idleConnectionTimeoutSeconds: idleSeconds.default(3600),
  idleCursorTimeoutSeconds: idleSeconds.default(600),
  permanentSession: z.literal(false).optional(),
})

type LogIn = z.output<typeof logInParams>

/** As `createSession` gives it. */
export type Session = Omit<LogIn, 'password'> & { readonly defaultResponseOptions: Format }

export type Credentials = Pick<ServerSettings, 'token' | 'users'>

/** Who is logged in. */
export class Sessions {
  readonly #sessions: Expiring<Session>
  readonly #isToken: ((given: string) => boolean) | undefined
  readonly #passwords: Passwords | undefined

  constructor({ token, users }: Credentials, clock: Clock) {
    this.#sessions = new Expiring(SESSIONS_MAX, clock)
    this.#isToken = token === undefined ? undefined : sameSecretAs(token)
    this.#passwords =
      users && new Passwords(Object.entries(users).map(([name, user]) => [name, user.password]))
  }

  /** Throws a `MillraceError`. */
  async create(
    { password, ...given }: LogIn,
    address: string | undefined,
  ): Promise<Session & { authToken: string }> {
    const verdict = await this.#verify(given.username, password, address)
    if (verdict !== 'right') throw refusal(verdict)
    const format = {
      ...DEFAULT_FORMAT,
      binaryFormat: given.defaultBinaryFormat,
      ...given.defaultResponseOptions,
    }
    const session: Session = {
      ...given,
      defaultDatabaseName: PLACE.databaseName,
      defaultOwnerName: PLACE.ownerName,
      defaultResponseOptions: format,
    }
    return { authToken: this.#sessions.add(session, session.idleConnectionTimeoutSeconds * 1000), ...session }
  }

  find(authToken: string): Session | undefined {
    return this.#sessions.use(authToken)
  }

  delete(authToken: string): void {
    this.#sessions.delete(authToken)
  }

  async #verify(username: string, password: string, address: string | undefined): Promise<Verdict> {
    if (this.#isToken?.(password)) return 'right'
    if (this.#passwords) return this.#passwords.verify(username, password, address)
    return this.#isToken === undefined ? 'right' : 'wrong'
  }
}

export function unknownSession(): MillraceError {
  const cause = 'the authToken is missing or unknown, or its session has ended.'
  return new MillraceError('usage', { code: 'unknown-session', cause, fix: 'Log in with createSession.' })
}

function refusal(verdict: 'wrong' | 'busy'): MillraceError {
  if (verdict === 'busy')
    return new MillraceError('unavailable', {
      code: 'busy',
      cause: 'too many log-ins wait.',
      fix: 'Try again soon.',
    })
  const fix = 'Log in as one of server.users, or give server.token as the password.'
  return new MillraceError('usage', {
    code: 'bad-log-in',
    cause: 'the user name or the password is wrong.',
    fix,
  })
}
