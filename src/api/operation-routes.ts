import type { Readable } from 'node:stream'
import type { FastifyReply, FastifyRequest } from 'fastify'
import { isObject, parseJson, stringifyJson } from '../model/json.ts'
import { isTooDeep, NESTING_MAX } from '../model/json-text.ts'
import { messageOf, unreachable } from '../model/problem.ts'
import type { ProjectOperation } from '../project/features.ts'
import type { Project } from '../project/project.ts'
import type { Call } from '../runtime/operation.ts'
import { ifAbsent } from '../runtime/operation-parts.ts'
import type { Bodies } from './bodies.ts'
import { HttpError } from './errors.ts'
import { sendEvents } from './events.ts'
import { PAGE_ITEMS, queryParameters, readQuery } from './parameters.ts'

export const JSON_TYPE = 'application/json; charset=utf-8'

export interface Serving {
  readonly project: Project
  readonly bodies: Bodies
  readonly call: Call
  /** Aborts when the server begins to shut down. */
  readonly closing: AbortSignal
}

type Input = Record<string, unknown>
export type OfKind<Kind> = Extract<ProjectOperation, { kind: Kind }>
/** Gives the reply's JSON, unless it has written the reply itself. */
type Responder = (input: Input, request: FastifyRequest, reply: FastifyReply) => Promise<string | undefined>
export type Handler = (
  request: FastifyRequest,
  reply: FastifyReply,
) => Promise<string | Buffer | Readable | undefined>

/** All that does not depend on the request is worked out once, here. */
export function handlerOf(operation: ProjectOperation, serving: Serving): Handler {
  const parameters = queryParameters(operation)
  const respond = responderOf(operation, serving)
  return (request, reply) => {
    const input = Object.assign(readQuery(request.query, parameters), request.params)
    return respond(input, request, reply.type(JSON_TYPE))
  }
}

function responderOf(operation: ProjectOperation, serving: Serving): Responder {
  switch (operation.kind) {
    case 'action':
      return actionResponder(operation, serving)
    case 'lookup':
      return lookupResponder(operation, serving)
    case 'listing':
      return listResponder(operation, serving)
    default:
      return unreachable(operation)
  }
}

function actionResponder(action: OfKind<'action'>, { project, bodies, call }: Serving): Responder {
  const run = (input: Input, { raw, headers }: FastifyRequest): Promise<unknown> => {
    if (action.route.body === undefined) return project.run(action, input, call)
    if (/^multipart\//i.test(headers['content-type'] ?? '')) {
      const advice = 'Send the file itself as the body, as with curl --data-binary @FILE.'
      throw new HttpError(415, 'unsupported-type', `A multipart form cannot be read. ${advice}`)
    }
    return bodies.read(raw, (content) =>
      action.route.body !== 'input'
        ? project.run(action, input, { ...call, body: { content, contentType: headers['content-type'] } })
        : project.run(action, { ...inputIn(content), ...input }, call),
    )
  }
  return async (input, request, reply) => {
    const output = await run(input, request)
    if (action.rejects?.(output)) reply.code(422)
    return stringifyJson(output)
  }
}

function lookupResponder(lookup: OfKind<'lookup'>, serving: Serving): Responder {
  const { project, call } = serving
  return async (input, request, reply) => {
    if (!lookup.flow || !wantsEvents(request)) return project.find(lookup, input, call)
    await project.find(lookup, input, call).catch(ifAbsent)
    return follow(lookup, followed(input, request), reply, serving)
  }
}

function listResponder(listing: OfKind<'listing'>, serving: Serving): Responder {
  const { project, call } = serving
  return async ({ limit = PAGE_ITEMS.default, ...input }, request, reply) => {
    if (!listing.flow || !wantsEvents(request)) {
      const { items, cursor, more } = await project.page(listing, input, call, Number(limit))
      return `{"${listing.plural}":[${items.join(',')}],"cursor":${JSON.stringify(cursor)},"more":${more}}`
    }
    const from = followed(input, request)
    await project.page(listing, from, call, 1)
    return follow(listing, from, reply, serving)
  }
}

function wantsEvents({ method, headers }: FastifyRequest): boolean {
  return method === 'GET' && headers.accept?.includes('text/event-stream') === true
}

function followed(input: Input, { headers }: FastifyRequest): Input {
  return { ...input, cursor: headers['last-event-id'] || input.cursor, follow: true }
}

/** The caller has tried the input: once events have begun, it is too late to refuse it with a status. */
async function follow(
  operation: OfKind<'listing' | 'lookup'>,
  input: Input,
  reply: FastifyReply,
  { project, call, closing }: Serving,
): Promise<undefined> {
  const flow = (signal: AbortSignal): ReturnType<Project['flow']> =>
    project.flow(operation, input, { ...call, signal })
  await sendEvents(reply.hijack().raw, flow, closing).catch((error) => {
    call.warn({ code: 'events-failed', cause: `an event stream was ended: ${messageOf(error)}` })
  })
}

function inputIn(body: Buffer): Input {
  let fault = 'it is another kind of value'
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(body).trim() || '{}'
    const input = isTooDeep(text) ? undefined : parseJson(text)
    if (isObject(input)) return input
    if (input === undefined) fault = `it has more than ${NESTING_MAX} levels of nesting`
  } catch (error) {
    fault = messageOf(error).replace(/\s+/g, ' ')
  }
  throw new HttpError(400, 'bad-body', `The body must be a JSON object, or empty (${fault}).`)
}
