import type { LoggedMessage, Message } from '../../model/message.ts'
import type { StreamDefinition } from '../../model/stream.ts'
import type { Rejection } from '../../runtime/replay-queue.ts'
import type { Store, Write } from '../../storage/store.ts'

/** Why a message goes to the replay queue. */
export type Fault = Pick<Rejection, 'group' | 'reason'>

/** What the steps make of one message. */
export interface Stepped {
  /** Undefined if it is filtered out. */
  readonly result: Pick<Message, 'key' | 'payload'> | Fault | undefined
  /** Is committed if the message is taken, whatever a script then makes of it. */
  readonly write?: Write | undefined
}

export interface Steps {
  /** One for each message. The caller takes the first of them, and commits their writes before it calls again. */
  apply(messages: readonly LoggedMessage[], isReplay: boolean): Promise<Stepped[]>
}

export interface StepsSurroundings {
  readonly store: Store
  /** The processor's name. */
  readonly name: string
  /** Rises when the processor is rewound. */
  readonly rewinds: number
  /** Whether this shard has read nothing yet. */
  readonly isNew: boolean
  readonly shard: number
  /** Are committed before the first `apply`. */
  readonly writes: Write[]
}

/** The steps of a processor that need no script, checked. With none, messages pass as they are, at no cost. */
export interface PlannedSteps {
  /** What the catalog should say of their output, but for its name and its retention. */
  readonly output: StreamDefinition
  /** For `check`, one for each step, such as `drops password`. */
  readonly sentences: readonly string[]
  /** The absolute paths of the files that they read. */
  readonly files: readonly string[]
  /** Whether `where` takes the message to say that its record is gone. Of several in a row, only the first gives output. */
  removes(message: Message): boolean
  /** Reports what only heavier code can find, such as a fault in a JSON Schema. */
  inspect(): Promise<void>
  open(surroundings: StepsSurroundings): Promise<Steps>
}
