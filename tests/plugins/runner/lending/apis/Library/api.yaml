auth:
  tokenEnv: LIBRARY_TOKEN
  tokenRef: sec_01JH7Q2M4K
  type: bearer
baseUrl: ${base}/unused
definition:
  cache: true
  source: /home/ada/library/openapi.yaml
  version: 3.0.3
id: 01JH7Q2M4KX9T3V8B6N5R00004
kind: rest
name: Library
order: 0
servers:
  - description: This host
    url: /v1
