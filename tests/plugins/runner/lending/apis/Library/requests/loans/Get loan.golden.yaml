body: |
  {
    "title": "Dune",
    "no": 41,
    "fee": 2.50,
    "returnedAt": null,
    "meta": {"servedAt": "2026-09-14T08:12:45Z"}
  }
contentType: application/json
ignore:
  - '# differs on every send'
  - /meta/servedAt
savedAt: '2026-09-14T08:12:45.120Z'
