export default function celsius(record) {
  record.celsius = record.source_payload.value
}
