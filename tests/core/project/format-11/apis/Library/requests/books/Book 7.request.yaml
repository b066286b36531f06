assertions:
- equals: 200
  type: status
- type: schema
contract:
  method: get
  path: /books/{id}
id: 01MBBHK9QNB6JV5FPVZFHKB1DZ
kind: rest
method: GET
name: Book 7
order: 1
pathParams:
- name: id
  value: "7"
query:
- name: language
  value: en
url: /books/{id}
