import { type Endpoint, isTlsFault } from '../../../connections/endpoint.ts'
import { excerpt } from '../../../connections/http/excerpt.ts'
import type { Phase, SmtpError } from '../../../connections/smtp/session.ts'
import type { Outcome } from '../channel.ts'

const LOG_IN_CODES = [530, 534, 535, 538]
/** A command that is not implemented, or out of sequence. */
const PROTOCOL_CODES = [502, 503]

// Enhanced status codes, from RFC 3463, 4954 and 7372. Many servers keep their objection to the sender or the
// client until RCPT or the end of the data, and some have only words for it.
const NO_SUCH_RECIPIENT = /^5\d\d[ -]5\.(1\.([1236]|10)|2\.1)\b/
const OUR_STATUS = /^5\d\d[ -]5\.(1\.[78]|7\.([89]|1[1-4]|2[0-7]))\b/
const SENDER_WORDS = /\bsender (address|verif|domain|identity|rejected|refused)|send as/i
const RECIPIENT_WORDS = /\b(user|recipient) unknown|\b(unknown|no such) (user|recipient|mailbox)/i
const OUR_WORDS =
  /\b(relay(ing)?|spf|dkim|dmarc)\b|authenticat|client host|blocked using|(helo|data) command|not verified|not allowed to send|sending (quota|limit|paused|suspended)/i
const TOO_LARGE = /^5\d\d[ -]5\.(3\.4|2\.3)\b|message.*(size|too (large|big))/i
const ADDRESS = /\S+@\S+/g
/** These patterns take time by the square of the length. */
const WORDS_LENGTH_MAX = 4096

const CHECK_LOG_IN = 'Check the user and the password of the connection.'
const CHECK_SENDER = 'Check that the connection logs in, and that the server lets it send with this "from".'
const CHECK_TLS =
  'Check "ca" and "starttls" in the connection, and whether the port wants smtp:// or smtps://.'

/** A bounce suppresses the address for good, so no fault that all mails would share may count as one. */
export function failureOutcome(error: SmtpError, phase: Phase, endpoint: Endpoint): Outcome {
  const { code, originalCode, command, response = '', responseCode = 0 } = error
  const said = responseCode
    ? `${endpoint.label} answered "${printable(response, endpoint)}".`
    : `${endpoint.label} gave no answer (${originalCode ?? printable(error.message, endpoint)}).`
  const denied = (fix: string): Outcome => ({ kind: 'denied', reason: `${said} ${fix}` })
  if (isTlsFault(originalCode))
    return { kind: 'denied', reason: `TLS with ${endpoint.label} failed (${originalCode}). ${CHECK_TLS}` }
  if (command === 'API' && code !== 'ECONNECTION') return { kind: 'refused', reason: `${error.message}.` }
  if (code === 'EMESSAGE' && !responseCode)
    return { kind: 'refused', reason: `the mail is larger than ${endpoint.label} takes. Shorten it.` }
  if (responseCode < 400 || (responseCode < 500 && (phase === 'opening' || command === 'CONN'))) {
    const reason = `${said} Check the connection's URL, and that the server is up.`
    return { kind: 'outage', reason, mayHaveArrived: phase === 'data' && responseCode < 400 }
  }
  if (responseCode < 500) return { kind: 'deferred', reason: said }
  if (code === 'ETLS') return denied(`It does not take STARTTLS. ${CHECK_TLS}`)
  if (code === 'EAUTH' || LOG_IN_CODES.includes(responseCode)) return denied(CHECK_LOG_IN)
  if (phase === 'opening') return denied('Check that the server takes mail from this machine.')
  const words = response.slice(0, WORDS_LENGTH_MAX).replace(ADDRESS, '')
  if (TOO_LARGE.test(words)) return { kind: 'refused', reason: `${said} Shorten the mail.` }
  if (command === 'MAIL FROM' || PROTOCOL_CODES.includes(responseCode) || isAboutUs(words))
    return denied(CHECK_SENDER)
  return { kind: 'bounced', reason: said }
}

function isAboutUs(words: string): boolean {
  if (NO_SUCH_RECIPIENT.test(words)) return false
  if (OUR_STATUS.test(words) || SENDER_WORDS.test(words)) return true
  return OUR_WORDS.test(words) && !RECIPIENT_WORDS.test(words)
}

/** A server may echo the log-in, also as it was sent. */
function printable(text: string, { user, password }: Endpoint): string {
  const encoded = [password, `\0${user}\0${password}`].map((part) => Buffer.from(part).toString('base64'))
  return excerpt(text, password === '' ? [] : [password, ...encoded].map((value) => ['password', value]))
}
