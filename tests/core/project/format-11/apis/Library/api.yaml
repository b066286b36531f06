baseUrl: http://127.0.0.1:42399
definition:
  cache: true
  source: http://127.0.0.1:42399/library.yaml
  version: "3.0.3"
id: 01MBBHK83GQRVVBFCWFBEV8FDD
kind: rest
name: Library
order: 0
servers:
- url: http://127.0.0.1:42399
