body: |-
  {"id": 7, "title": "Middlemarch"}
contentType: 'application/json'
ignore: []
savedAt: "2027-01-02T15:51:52.317Z"
