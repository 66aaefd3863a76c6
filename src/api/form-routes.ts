import type { FormRoute } from '../compat/route.ts'
import { stringifyJson } from '../model/json.ts'
import { OPERATIONS } from '../project/features.ts'
import { boundaryOf, partsOf } from './multipart.ts'
import { type Handler, JSON_TYPE, type OfKind, type Serving } from './operation-routes.ts'
import { queryParameters, readQuery } from './parameters.ts'

/** Takes the query and gives the reply of `POST /v1/streams/{stream}`. */
export function formHandler({ protocol }: FormRoute, { project, bodies, call }: Serving): Handler {
  const send: OfKind<'action'> = OPERATIONS.send
  const parameters = queryParameters(send)
  return async ({ raw, headers, query }, reply) => {
    const options = readQuery(query, parameters)
    const boundary = boundaryOf(headers['content-type'])
    const output = await bodies.readPacked(raw, async (form, unpack) => {
      const { input, file } = protocol.read(partsOf(form, boundary))
      const body = { ...file, content: await unpack(file.content) }
      return project.run(send, { ...options, ...input }, { ...call, body })
    })
    reply.type(JSON_TYPE).code(send.rejects?.(output) ? 422 : 200)
    return stringifyJson(output)
  }
}
