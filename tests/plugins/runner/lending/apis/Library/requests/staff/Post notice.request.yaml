assertions:
  - equals: Tom & "Jerry" <2>
    expression: $.form.text
    language: jsonpath
    type: match
auth:
  type: inherit
body:
  fields:
    - name: text
      value: ${title}
  kind: form
id: 01JH7Q2M4KX9T3V8B6N5R00012
kind: rest
method: POST
name: Post notice
order: 0
url: /staff/notices
