import { destinationContract } from '../testing/destination-contract.ts'
import { openDestination } from './destination.ts'
import { openSite } from './testing/site.ts'

destinationContract('Snowflake', { openSite, openDestination, methods: ['insert'] })
