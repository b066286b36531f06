cacheDefinition: true
defaultEndpointId: Fines/FinesPort
definitionUrl: http://127.0.0.1:42399/fines.wsdl
endpoints:
- authMode: complement
  id: Fines/FinesPort
  name: FinesPort
  url: http://127.0.0.1:8000/fines
id: 01MBBHK8J1ESW2ZJSEF5N97QD4
kind: soap
name: Fines
operations:
- bindingName: '{urn:fines}FinesBinding'
  name: GetFine
  order: 0
  slug: GetFine
order: 1
targetNamespace: urn:fines
wsa: {}
