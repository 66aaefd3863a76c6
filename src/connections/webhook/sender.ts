import type { Clock } from '../../model/clock.ts'
import { HttpClient, type Reply } from '../http/client.ts'
import { excerpt } from '../http/excerpt.ts'
import type { WebhookSettings } from './settings.ts'
import { signatureHeaders } from './signature.ts'

/** A part of a setting that could be a token by itself, such as what follows `Bearer` or `?key=`. */
const TOKEN = /[^\s/?&=]{8,}/g

/** Posts signed JSON to one receiver. */
export class WebhookSender {
  readonly #settings: WebhookSettings
  readonly #clock: Clock
  readonly #url: URL
  readonly #http: HttpClient

  constructor(settings: WebhookSettings, clock: Clock) {
    this.#settings = settings
    this.#clock = clock
    this.#url = new URL(settings.url)
    this.#http = new HttpClient({ successBytesMax: 0, retriesUnasked: false }, clock)
  }

  /**
   * The reply's text is safe to print.
   * @param id The same whenever this message is sent again, so that the receiver can tell.
   */
  async post(id: string, json: string): Promise<Reply> {
    const body = Buffer.from(json)
    const reply = await this.#http.send(this.#url, () => ({
      method: 'POST',
      headers: {
        ...this.#settings.headers,
        'content-type': 'application/json',
        'idempotency-key': id,
        ...signatureHeaders(this.#settings.secret, id, this.#clock.nowMs(), body),
      },
      body,
    }))
    return reply.ok ? reply : { ...reply, text: excerpt(reply.text, this.#secrets()) }
  }

  close(): void {
    this.#http.close()
  }

  #secrets(): [name: string, value: string][] {
    const { pathname, search } = this.#url
    const whole: [string, string][] = [
      ['secret', this.#settings.secret.replace(/^whsec_/, '')],
      ['url', pathname.slice(1)],
      ['url', search.slice(1)],
      ...Object.entries(this.#settings.headers ?? {}),
    ]
    return whole.flatMap(([name, value]) =>
      [value, ...(value.match(TOKEN) ?? [])].map((part): [string, string] => [name, part]),
    )
  }
}
