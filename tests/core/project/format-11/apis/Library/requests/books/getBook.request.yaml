contract:
  method: get
  path: /books/{id}
id: 01MBBHK844YHEYAHE22646YQCD
kind: rest
method: GET
name: getBook
order: 0
pathParams:
- name: id
  value: "1"
query:
- enabled: false
  name: language
  value: string
url: /books/{id}
