import { type API, createAPI, endTxnV3 } from '@platformatic/kafka'

export interface Ended {
  readonly errorCode: number
  /** What the next transaction goes by, where that changes. */
  readonly next?: { readonly producerId: bigint; readonly producerEpoch: number } | undefined
}

type Request = [transactionalId: string, producerId: bigint, epoch: number, commit: boolean]

function endApi(version: 3 | 5): API<Request, Ended> {
  return createAPI(26, version, endTxnV3.createRequest, (_id, _key, _version, reader) => {
    reader.readInt32() // throttle time
    const errorCode = reader.readInt16()
    if (version === 3) return { errorCode }
    return { errorCode, next: { producerId: reader.readInt64(), producerEpoch: reader.readInt16() } }
  })
}

export const endTransaction = endApi(3)
/** Needs `transaction.version` 2. */
export const endTransactionAndEpoch = endApi(5)
