assertions:
  - equals:
      - 200
      - 304
    type: status
  - equals: Søndre gate
    expression: $.branch
    language: jsonpath
    type: match
  - equals: 1
    expression: $.total
    language: jsonpath
    name: one is overdue
    type: match
  - equals: false
    expression: $.more
    language: jsonpath
    type: match
  - exists: false
    expression: $.next
    language: jsonpath
    type: match
auth:
  type: inherit
body:
  kind: none
headers:
  - name: Accept
    value: application/json
id: 01JH7Q2M4KX9T3V8B6N5R00007
kind: rest
method: GET
name: 'Search: overdue?'
order: 0
query:
  - name: branch
    value: ${branch}
  - name: overdue
    value: ''
  - enabled: false
    name: debug
    value: ${secret:debug_key}
url: /loans?sort=due
