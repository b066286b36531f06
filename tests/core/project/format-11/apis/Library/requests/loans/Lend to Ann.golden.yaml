body: |-
  {"reader": "Ann", "days": 21}
contentType: 'application/json'
ignore: []
savedAt: "2027-01-02T15:51:53.245Z"
