id: 01MBBHK8VVZB4031TE4MMAP8FD
name: local
order: 0
endpoints:
  Library: http://127.0.0.1:${port}
  Fines: http://127.0.0.1:${port}/fines
properties:
  port: '8000'
