auth:
  passwordRef: vault-7
  preemptive: true
  type: basic
  username: ada
cacheDefinition: true
defaultEndpointId: 01JH7Q2M4KX9T3V8B6N5R00018
definitionUrl: file:///home/ada/library/fines.wsdl
endpoints:
  - auth:
      passwordRef: standby
      type: basic
      username: spare
    authMode: override
    id: 01JH7Q2M4KX9T3V8B6N5R00017
    name: Standby
    url: ${base}/standby
  - authMode: complement
    id: 01JH7Q2M4KX9T3V8B6N5R00018
    name: FinesSoap
    url: ${base}/fines
id: 01JH7Q2M4KX9T3V8B6N5R00019
kind: soap
name: Fines
operations:
  - bindingName: '{urn:library:fines}FinesSoap'
    name: GetFine
    order: 0
    slug: GetFine
order: 1
targetNamespace: urn:library:fines
wsa:
  enabled: false
  version: 2005/08
