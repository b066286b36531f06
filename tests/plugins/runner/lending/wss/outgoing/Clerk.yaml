entries:
  - kind: timestamp
    millisecondPrecision: true
    timeToLiveSeconds: 300
  - addCreated: true
    addNonce: true
    kind: username-token
    passwordRef: clerk
    passwordType: text
    username: clerk
id: 01JH7Q2M4KX9T3V8B6N5R00020
mustUnderstand: false
name: Clerk
