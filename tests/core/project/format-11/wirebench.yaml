formatVersion: 11
id: 01MBBHK83DKVFWKPAN22BSR9XD
name: library
properties: {}
settings:
  cacheDefinitions: true
  defaultTimeoutMs: 30000
  prettyPrintResponses: true
