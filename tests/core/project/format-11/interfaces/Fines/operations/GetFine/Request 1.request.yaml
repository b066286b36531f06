attachments: []
headers: []
id: 01MBBHK8KMMSJXSRTJ1Z3N6WNG
kind: soap
name: Request 1
order: 0
properties:
  disableMultiparts: false
  enableInlineFiles: false
  enableMtom: false
  encodeAttachments: false
  encoding: UTF-8
  entitizeProperties: true
  expandMtomAttachments: false
  followRedirects: false
  forceMtom: false
  inlineResponseAttachments: false
  prettyPrint: false
  removeEmptyContent: false
  skipSoapAction: false
  stripWhitespaces: false
soapAction: urn:fines/GetFine
soapVersion: "1.1"
