assertions:
  - equals: 201
    type: status
  - equals: Tom & "Jerry" <2>
    expression: $.title
    language: jsonpath
    type: match
auth:
  type: inherit
body:
  file: Borrow.body.json
  kind: raw
  language: json
id: 01JH7Q2M4KX9T3V8B6N5R00008
kind: rest
method: POST
name: Borrow
order: 1
url: /loans
