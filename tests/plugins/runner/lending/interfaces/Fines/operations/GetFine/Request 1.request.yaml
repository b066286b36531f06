assertions:
  - equals: 200
    type: status
  - type: soap-fault
  - type: schema
  - equals: '4.50'
    expression: //f:amount/text()
    language: xpath
    namespaces:
      f: urn:library:fines
    type: match
  - equals: Tom & "Jerry" <2>
    expression: string(//f:title)
    language: xpath
    namespaces:
      f: urn:library:fines
    type: match
  - equals: true
    expression: for $a in //f:amount return $a > 4
    language: xquery
    namespaces:
      f: urn:library:fines
    type: match
attachments: []
headers: []
id: 01JH7Q2M4KX9T3V8B6N5R00021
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
soapAction: urn:library:fines/GetFine
soapVersion: '1.1'
wssOutgoingRef: 01JH7Q2M4KX9T3V8B6N5R00020
