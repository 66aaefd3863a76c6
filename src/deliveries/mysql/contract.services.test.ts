import { describe } from 'vitest'
import { ownTablesContract } from '../sql/testing/own-tables.ts'
import { serversContract } from '../sql/testing/servers.ts'
import { sqlRigs } from '../sql/testing/sql-rig.ts'
import { usersTablesContract } from '../sql/testing/users-tables.ts'
import { destinationContract } from '../testing/destination-contract.ts'
import { openDestination } from './destination.ts'
import { openSite } from './testing/site.ts'

destinationContract('MySQL', { openSite, openDestination, methods: ['upsert', 'insert'] })

const rigs = sqlRigs({ openSite, openDestination })
describe('a table of ours', () => ownTablesContract(rigs))
describe("a user's table", () => usersTablesContract(rigs))
describe('a server', () => serversContract(rigs))
