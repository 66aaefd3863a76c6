import { brokerContract } from '../../../mqtt/testing/broker-contract.ts'
import { TablesDisk } from '../testing/disk.ts'

brokerContract('the tables', () => new TablesDisk())
