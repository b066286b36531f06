auth:
  passwordRef: vault-7
  preemptive: true
  type: basic
  username: ada
id: 01JH7Q2M4KX9T3V8B6N5R00011
name: Staff
order: 2
