assertions:
  - equals: 200
    type: status
auth:
  type: inherit
body:
  kind: none
headers:
  - name: X-Ticket
    value: ${#Sequence#ticket}
id: 01JH7Q2M4KX9T3V8B6N5R00016
kind: rest
method: GET
name: Receipt
order: 0
pathParams:
  - name: no
    value: ${#Sequence#loan}
url: /receipts/{no}
