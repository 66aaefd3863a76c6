import type { Upload } from '../formats/upload.ts'

/** A GET route that is no operation, such as one whose form another system has fixed. */
export interface PlainRoute {
  /** With `{name}` for each parameter. */
  readonly path: string
  readonly summary: string
  /** The description of each parameter of the query. */
  readonly query?: Readonly<Record<string, string>>
  /** It needs no token, and answers whatever the Host and the Origin. */
  readonly open?: boolean
  /** JSON, unless this says otherwise. */
  readonly contentType?: string
  reply(parameters: Readonly<Record<string, string>>): Promise<string>
}

/** A POST route that takes a multipart form, and hands its file to `send`. */
export interface FormRoute extends Pick<PlainRoute, 'path' | 'summary'> {
  readonly protocol: FormProtocol
}

export interface FormPart {
  readonly name: string
  readonly filename: string | undefined
  readonly contentType: string | undefined
  readonly content: Buffer
}

export interface FormProtocol {
  /** The JSON schema of each part that a form must have. */
  readonly fields: Readonly<Record<string, object>>
  /** What to call `send` with. The file may still be compressed. Throws a `MillraceError`. */
  read(parts: readonly FormPart[]): { input: { stream: string }; file: Upload & { content: Buffer } }
  /** What the other system's clients look for in a refusal. */
  refusalFields(message: string): object
}

/** A POST route whose body names an action. It has a log-in of its own in place of the token. */
export interface ActionRoute extends Pick<PlainRoute, 'path' | 'summary'> {
  readonly protocol: ActionProtocol
}

export interface ActionProtocol {
  /** The reply's JSON, also where the action is refused. `address` is the client's. */
  answer(body: Buffer, address: string | undefined): Promise<string>
  /** What the other system's clients look for in a refusal by HTTP. */
  refusalFields(message: string, status: number): object
}

/** A WebSocket on which every message gets one reply. */
export interface SocketRoute extends Pick<PlainRoute, 'path' | 'summary'> {
  readonly protocol: SocketProtocol
}

export interface Answers {
  /** One for each message, in their order. */
  readonly replies: readonly string[]
  /** Closes the socket after the replies, so that no later message overtakes one that failed. */
  readonly failure?: unknown
}

export interface SocketProtocol {
  /** A longer message closes the socket. */
  readonly messageBytesMax: number
  /** So does a silence of this length. */
  readonly idleMs: number
  /** Is given the messages that came during the call before it. The calls of one socket never overlap. */
  answer(messages: readonly Buffer[]): Promise<Answers>
}
