assertions:
  - equals: 15
    expression: $.size
    language: jsonpath
    type: match
auth:
  in: header
  name: X-Partner
  type: api-key
  valueRef: partner-key
body:
  contentType: image/png
  kind: binary
  source:
    kind: cache
    sha256: ab7fcbdb44d51f4ed32fa1c0f0e12b4b044bfcc767231f9eac4b24f4f9a166b9
id: 01JH7Q2M4KX9T3V8B6N5R00014
kind: rest
method: PUT
name: Replace cover
order: 1
url: /partner/covers
