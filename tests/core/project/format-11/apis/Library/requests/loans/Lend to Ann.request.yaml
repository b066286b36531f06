assertions:
- equals: 201
  type: status
- type: schema
body:
  file: Lend to Ann.body.json
  kind: raw
  language: json
contract:
  method: post
  path: /loans
id: 01MBBHKAMMQ4ETM099H3EMAWXG
kind: rest
method: POST
name: Lend to Ann
order: 1
url: /loans
