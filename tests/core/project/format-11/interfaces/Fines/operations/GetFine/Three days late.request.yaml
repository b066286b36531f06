assertions:
- equals: 200
  type: status
- type: soap-fault
- type: schema
id: 01MBBHKBN305EM3JBYTDH79ZC0
kind: soap
name: Three days late
order: 1
soapAction: urn:fines/GetFine
soapVersion: "1.1"
