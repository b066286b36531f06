color: green
disabled:
  - member
endpoints:
  Library: ${base}/v1
id: 01JH7Q2M4KX9T3V8B6N5R00001
name: Local
order: 0
properties:
  branch: Søndre gate
  member: M-999
