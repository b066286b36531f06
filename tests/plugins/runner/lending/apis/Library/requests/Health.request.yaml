assertions:
  - equals: 2xx
    type: status
  - maxMs: 30000
    type: sla
auth:
  type: none
body:
  kind: none
id: 01JH7Q2M4KX9T3V8B6N5R00005
kind: rest
method: GET
name: Health
order: 0
settings:
  timeoutMs: 5000
url: /health
