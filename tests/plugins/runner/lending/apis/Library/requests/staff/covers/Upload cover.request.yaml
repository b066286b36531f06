assertions:
  - equals: '0441013597'
    expression: $.form.isbn
    language: jsonpath
    type: match
  - equals: 15
    expression: $.files.image
    language: jsonpath
    type: match
auth:
  type: inherit
body:
  kind: multipart
  parts:
    - kind: text
      name: isbn
      value: '0441013597'
    - contentType: image/png
      fileName: dune.png
      kind: file
      name: image
      source:
        kind: cache
        sha256: ab7fcbdb44d51f4ed32fa1c0f0e12b4b044bfcc767231f9eac4b24f4f9a166b9
id: 01JH7Q2M4KX9T3V8B6N5R00013
kind: rest
method: POST
name: Upload cover
order: 0
url: /staff/covers
