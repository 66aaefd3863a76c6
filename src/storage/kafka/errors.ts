// What went wrong with Kafka, in words that name the setting to look at.

import { protocolErrors, protocolErrorsCodesById } from '@platformatic/kafka'
import { MillraceError, messageOf, type Problem } from '../../model/problem.ts'

/** The `id` of a failure in which no answer came, so that the request may or may not have had its effect. */
export const NO_ANSWER = 'NO_ANSWER'

export class KafkaError extends MillraceError {
  /** Kafka's name for the error, such as `NOT_COORDINATOR`, or one of ours, such as `NO_ANSWER`. */
  readonly id: string
  /** Whether the same request may succeed soon, perhaps at another broker. */
  readonly retriable: boolean
  /** The broker's whole answer, where it gave one. */
  readonly response: unknown

  constructor(id: string, retriable: boolean, problem: Problem, response?: unknown) {
    super(retriable ? 'unavailable' : 'failed', problem)
    this.id = id
    this.retriable = retriable
    this.response = response
  }
}

export function isKafkaError(error: unknown, ...ids: string[]): error is KafkaError {
  return error instanceof KafkaError && (ids.length === 0 || ids.includes(error.id))
}

export function errorId(code: number): string {
  return protocolErrorsCodesById[code] ?? `ERROR_${code}`
}

const GRANTS: Readonly<Record<string, string>> = {
  TOPIC_AUTHORIZATION_FAILED: 'Describe, Read and Write on the topic, and Create if Millrace is to make it',
  GROUP_AUTHORIZATION_FAILED: 'Describe and Read on the consumer group',
  TRANSACTIONAL_ID_AUTHORIZATION_FAILED: 'Describe and Write on the transactional id',
  CLUSTER_AUTHORIZATION_FAILED: 'IdempotentWrite on the cluster',
}

const FIXES: Readonly<Record<string, string>> = {
  INVALID_TIMESTAMP: "This machine's clock is far from the broker's. Set the one that is wrong.",
}

/** These pass, though the protocol's table does not say so. */
const PASSING = ['CONCURRENT_TRANSACTIONS', 'BROKER_NOT_AVAILABLE']

/** An error code in a broker's answer. `what` completes "Kafka refused to". */
export function refused(code: number, what: string, detail?: string | null, response?: unknown): KafkaError {
  const id = errorId(code)
  const known = protocolErrors[id]
  const grant = GRANTS[id]
  const problem = {
    code: grant ? 'kafka-permission' : 'kafka-error',
    cause: `Kafka refused to ${what}: ${detail || known?.message || 'it gave no reason'} (${id})`,
    fix: grant ? `Grant this client's user ${grant}.` : FIXES[id],
  }
  return new KafkaError(id, PASSING.includes(id) || (known?.canRetry ?? false), problem, response)
}

export function closedError(): KafkaError {
  return new KafkaError('CLOSED', false, {
    code: 'kafka-closed',
    cause: 'the connection to Kafka was closed',
  })
}

interface Link extends Error {
  readonly code?: string
  readonly apiId?: string
  readonly apiCode?: number
  readonly serverErrorMessage?: string | null
  readonly response?: unknown
  readonly errors?: readonly unknown[]
}

/** An error and all that caused it, from the outside in. */
function chainOf(error: unknown): Link[] {
  if (!(error instanceof Error)) return []
  const link: Link = error
  return [link, ...[link.cause, ...(link.errors ?? [])].flatMap(chainOf)]
}

const UNTRUSTED = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|UNABLE_TO_GET_ISSUER/

/** Explains an error of the driver. `place` is the path of the connection's settings, such as `log`. */
export function explain(error: unknown, address: string, place: string, request: string): KafkaError {
  if (error instanceof KafkaError) return error
  const chain = chainOf(error)
  const root = chain.at(-1)
  const reason = root?.code?.startsWith('ERR_SSL') ? root.code : messageOf(root ?? error)
  const wrong = (id: string, setting: string, cause: string, fix: string): KafkaError =>
    new KafkaError(id, false, { code: `kafka-${id.toLowerCase()}`, place: `${place}.${setting}`, cause, fix })

  if (chain.some(({ apiId }) => apiId === 'UNSUPPORTED_SASL_MECHANISM' || apiId === 'ILLEGAL_SASL_STATE')) {
    const fix = 'Choose a mechanism that this listener has, or leave out "sasl" if it has none.'
    return wrong('LOGIN', 'sasl.mechanism', `the broker ${address} does not offer this way to log in`, fix)
  }
  const isLogin = ({ apiId, code }: Link): boolean =>
    apiId === 'SASL_AUTHENTICATION_FAILED' || (code === 'PLT_KFK_AUTHENTICATION' && root?.code === code)
  if (chain.some(isLogin)) {
    const fix = 'Check the username, the password and the mechanism.'
    return wrong('LOGIN', 'sasl', `the broker ${address} refused the login`, fix)
  }
  if (root?.code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    const fix = 'Reach the broker by a name in its certificate, or set "verify" to "certificate".'
    return wrong('TLS', 'tls.verify', `the certificate of the broker ${address} is for another name`, fix)
  }
  if (root?.code?.startsWith('ERR_SSL')) {
    const fix = 'Check that this listener speaks TLS, and whether it wants "cert" and "key".'
    return wrong('TLS', 'tls', `the TLS handshake with the broker ${address} failed (${reason})`, fix)
  }
  if (UNTRUSTED.test(root?.code ?? '')) {
    const cause = `the certificate of the broker ${address} is not trusted (${reason})`
    return wrong('TLS', 'tls.ca', cause, 'Set "ca" to the authority that signed it.')
  }
  const coded = chain.find(({ apiCode }) => apiCode !== undefined)
  if (coded?.apiCode !== undefined) {
    return refused(coded.apiCode, `answer ${request}`, coded.serverErrorMessage, chain[0]?.response)
  }
  return new KafkaError(NO_ANSWER, true, {
    code: 'kafka-unreachable',
    place: `${place}.brokers`,
    cause: `no answer from the Kafka broker ${address} (${reason})`,
    fix: 'Check that the broker is running at this address, and that "tls" and "sasl" suit its listener.',
  })
}
