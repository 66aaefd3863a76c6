import { type ClientSession, MongoNetworkError } from 'mongodb'

/** Commits the session's transaction. After a `MongoNetworkError` the outcome is unknown, and it may be called again. */
export async function commitTransaction(session: ClientSession): Promise<void> {
  try {
    await session.commitTransaction()
  } catch (error) {
    // The driver trips over the bare error of a socket that breaks as it is written to.
    if (error instanceof TypeError && error.message.includes('hasErrorLabel'))
      throw new MongoNetworkError('the connection broke during a commit')
    throw error
  }
}
