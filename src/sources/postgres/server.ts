import type { Capturer } from '../capture/database.ts'
import type { Session } from './session.ts'
import type { Types } from './types.ts'
import type { RecentCommits } from './waits.ts'

/** What the parts of the adapter share. */
export interface Server {
  readonly capturer: Capturer
  readonly catalog: Session
  readonly types: Types
  readonly commits: RecentCommits
}
