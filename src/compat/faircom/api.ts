import { isUtf8 } from 'node:buffer'
import { z } from 'zod'
import type { Clock } from '../../model/clock.ts'
import { isObject, type JsonObject, parseJson, stringifyJson } from '../../model/json.ts'
import { nestingOf } from '../../model/json-text.ts'
import { MillraceError, messageOf } from '../../model/problem.ts'
import { suggest } from '../../model/suggest.ts'
import type { Tables } from '../../tables/tables.ts'
import type { Action, Outcome } from './action.ts'
import { codeActions } from './actions/code.ts'
import { insertActions } from './actions/insert.ts'
import { queryActions } from './actions/query.ts'
import { tableActions } from './actions/tables.ts'
import { topicActions } from './actions/topics.ts'
import { transformActions } from './actions/transforms.ts'
import { Cursors } from './cursors.ts'
import { type Failure, failureOf } from './errors.ts'
import { responseOptions } from './format.ts'
import { json, parsed, shape } from './params.ts'
import { api, type Credentials, debug, logInParams, Sessions, unknownSession } from './sessions.ts'

/** A longer body is parsed only for a client that has logged in. */
const STRANGER_BYTES_MAX = 2 ** 16
const TOKENS = /"authToken"\s{0,100}:\s{0,100}"([\w-]{43})"/g
/** The request, its params, their list of records, and a record. */
const ENVELOPE_LEVELS = 4

const ACTIONS: Readonly<Record<string, Action>> = {
  ...tableActions,
  ...transformActions,
  ...codeActions,
  ...topicActions,
  ...insertActions,
  ...queryActions,
}
const NAMES = ['createSession', 'pingSession', 'deleteSession', ...Object.keys(ACTIONS)]
const NAMES_BY_CASE = new Map(NAMES.map((name) => [name.toLowerCase(), name]))

const envelope = shape({
  api: api.optional(),
  apiVersion: json.optional(),
  action: z.string(),
  params: json.default({}),
  authToken: z.string().default(''),
  requestId: json.optional(),
  responseOptions: responseOptions.optional(),
  debug: debug.optional(),
})
const logIn = z.object({ params: logInParams })
const noParams = z.object({ params: shape({}) })

type Request = z.output<typeof envelope>

export interface ApiParts {
  readonly tables: Pick<Tables, 'engine'>
  readonly credentials: Credentials
  readonly nestingMax: number
  readonly clock: Clock
}

/** FairCom's JSON API: a request's body in, its reply's body out. */
export class Api {
  readonly #parts: ApiParts
  readonly #sessions: Sessions
  readonly #cursors: Cursors

  constructor(parts: ApiParts) {
    this.#parts = parts
    this.#sessions = new Sessions(parts.credentials, parts.clock)
    this.#cursors = new Cursors(parts.clock)
  }

  /** Throws only for a fault of ours or of the machine. */
  async answer(body: Buffer, address: string | undefined): Promise<string> {
    let given: JsonObject = {}
    try {
      given = this.#read(body)
      const request = parsed(envelope, given)
      const name = actionName(request.action)
      if (name !== 'createSession') return replyText(await this.#perform(name, request), given)
      const session = await this.#sessions.create(parsed(logIn, request).params, address)
      return replyText(session, { ...given, authToken: session.authToken })
    } catch (error) {
      if (!(error instanceof MillraceError)) throw error
      return replyText({}, given, failureOf(error))
    }
  }

  #read(body: Buffer): JsonObject {
    const text = new TextDecoder().decode(body)
    if (body.length > STRANGER_BYTES_MAX && !this.#namesSession(text)) throw unknownSession()
    if (!isUtf8(body)) throw badBody('it is not UTF-8')
    const value = valueIn(text)
    if (!isObject(value)) throw badBody('it is another kind of value')
    const { nestingMax } = this.#parts
    if (nestingOf(text) <= nestingMax + ENVELOPE_LEVELS) return value
    const cause = `a value is nested more than ${nestingMax} levels deep.`
    throw new MillraceError('too-large', {
      code: 'too-deep',
      cause,
      fix: 'Flatten it, or raise limits.nesting.',
    })
  }

  #namesSession(text: string): boolean {
    for (const [, authToken = ''] of text.matchAll(TOKENS)) if (this.#sessions.find(authToken)) return true
    return false
  }

  async #perform(name: string, request: Request): Promise<Outcome> {
    const { authToken, params } = request
    const session = this.#sessions.find(authToken)
    if (name === 'pingSession' && authToken === '') return {}
    if (!session) throw unknownSession()
    const action = ACTIONS[name]
    if (!action) {
      parsed(noParams, request)
      if (name === 'deleteSession') this.#sessions.delete(authToken)
      return {}
    }
    const engine = await this.#parts.tables.engine()
    const format = { ...session.defaultResponseOptions, ...request.responseOptions }
    try {
      return await action(params, { engine, session, cursors: this.#cursors, format })
    } finally {
      // A refusal tells of the tables too: that one exists, say.
      await engine.file.flush()
    }
  }
}

function valueIn(text: string): unknown {
  try {
    return parseJson(text)
  } catch (error) {
    // The parser's own words may quote a password.
    const [, position] = /at position (\d+)(?: \(.*\))?$/.exec(messageOf(error)) ?? []
    throw badBody(
      `its syntax is wrong${position === undefined ? '' : ` at character ${Number(position) + 1}`}`,
    )
  }
}

function badBody(reason: string): MillraceError {
  const fix = 'Send one such as {"action":"pingSession"}.'
  return new MillraceError('usage', {
    code: 'bad-body',
    cause: `the body is not a JSON object: ${reason}.`,
    fix,
  })
}

function actionName(given: string): string {
  const name = NAMES_BY_CASE.get(given.toLowerCase())
  if (name) return name
  const cause = `Millrace has no action ${JSON.stringify(given.slice(0, 100))}.`
  throw new MillraceError('usage', { code: 'unknown-action', cause, fix: suggest(given, NAMES) })
}

function replyText(result: Outcome, { requestId, authToken }: JsonObject, failure?: Failure): string {
  const rest = stringifyJson({ requestId, authToken, errorCode: 0, errorMessage: '', ...failure })
  return `{"result":${typeof result === 'string' ? result : stringifyJson(result)},${rest.slice(1)}`
}
