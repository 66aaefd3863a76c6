export interface Credentials {
  readonly clientId: string
  readonly username?: string | undefined
  readonly password?: Buffer | undefined
  /** Addresses take turns at having passwords checked, so that one that guesses holds up no other. */
  readonly remoteAddress?: string | undefined
}

/** What one client may do. */
export interface Rights {
  /** Also asked of a will's topic. */
  mayPublish(topic: string): boolean
  /** The filter is valid, and has no `$share/<group>/`. */
  maySubscribe(filter: string): boolean
  /** Asked of every message before it is delivered, as a granted wildcard may match a denied topic. */
  mayReceive(topic: string): boolean
}

export type Entrance =
  | {
      readonly admitted: true
      /** The user whose password was checked. Undefined for an anonymous client, whatever name it gave. */
      readonly user: string | undefined
      readonly rights: Rights
    }
  | { readonly admitted: false; readonly reason: number; readonly sentence: string }

/** Decides who is let in, and with which rights. */
export interface Access {
  /** Never rejects. */
  admit(credentials: Credentials): Promise<Entrance>
  /** For a stored session or will, whose client is away. A user who has been removed may do nothing. */
  rightsOf(user: string | undefined, clientId: string): Rights
}

export const ALL_RIGHTS: Rights = { mayPublish: () => true, maySubscribe: () => true, mayReceive: () => true }
