assertions:
  - equals: 500
    type: status
  - expect: present
    type: soap-fault
attachments: []
endpointId: 01JH7Q2M4KX9T3V8B6N5R00018
headers: []
id: 01JH7Q2M4KX9T3V8B6N5R00022
kind: soap
name: Unknown member
order: 1
properties:
  disableMultiparts: false
  enableInlineFiles: false
  enableMtom: false
  encodeAttachments: false
  encoding: UTF-8
  entitizeProperties: false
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
