body:
  file: lend.body.json
  kind: raw
  language: json
contract:
  method: post
  path: /loans
id: 01MBBHK844N2Q711BF8XR1KHDT
kind: rest
method: POST
name: lend
order: 0
url: /loans
