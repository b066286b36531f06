assertions:
  - equals: 200
    type: status
  - type: schema
  - expression: $.title
    language: jsonpath
    matches: ^Dune
    type: match
auth:
  type: inherit
body:
  kind: none
contract:
  method: get
  path: /loans/{no}
examples:
  - file: Found.body.json
    id: 01JH7Q2M4KX9T3V8B6N5R00009
    name: Found
    status: 200
id: 01JH7Q2M4KX9T3V8B6N5R00010
kind: rest
method: GET
name: Get loan
order: 2
pathParams:
  - name: no
    value: '41'
url: /loans/{no}
