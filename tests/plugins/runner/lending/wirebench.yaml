activeEnvironmentId: 01JH7Q2M4KX9T3V8B6N5R00001
description: Loans over REST, fines over SOAP.
disabled:
  - retired
formatVersion: 11
id: 01JH7Q2M4KX9T3V8B6N5R00002
name: Lending library
properties:
  branch: Main
  member: M-007
  retired: unused
  title: Tom & "Jerry" <2>
settings:
  cacheDefinitions: true
  defaultTimeoutMs: 60000
  prettyPrintResponses: true
writtenBy: wirebench
