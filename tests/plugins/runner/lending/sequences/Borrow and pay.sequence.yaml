id: 01JH7Q2M4KX9T3V8B6N5R00028
kind: sequence
name: Borrow and pay
order: 0
settings:
  stepTimeoutMs: 20000
  stopOnFailure: true
steps:
  - assertions:
      - header: location
        matches: /loans/\d+$
        type: header
    id: 01JH7Q2M4KX9T3V8B6N5R00023
    request: 01JH7Q2M4KX9T3V8B6N5R00008
    transfers:
      - expression: $.no
        from: body
        language: jsonpath
        name: loan
      - from: header
        header: x-ticket
        name: ticket
        secret: true
      - cookie: desk
        from: cookie
        name: desk
        optional: true
  - branches:
      - delayMs: 5
        max: 6
        then: repeat
        when:
          equals: 202
          type: status
    id: 01JH7Q2M4KX9T3V8B6N5R00024
    name: Wait for the receipt
    request: 01JH7Q2M4KX9T3V8B6N5R00016
  - branches:
      - then: skip-next
        when:
          expect: present
          not: true
          type: soap-fault
    id: 01JH7Q2M4KX9T3V8B6N5R00025
    name: Any fine?
    request: 01JH7Q2M4KX9T3V8B6N5R00021
    requestAssertions: false
    transfers:
      - expression: //*:amount/text()
        from: body
        language: xpath
        name: amount
  - id: 01JH7Q2M4KX9T3V8B6N5R00026
    request: 01JH7Q2M4KX9T3V8B6N5R00012
  - enabled: false
    id: 01JH7Q2M4KX9T3V8B6N5R00027
    request: 01JH7Q2M4KX9T3V8B6N5R00005
version: 2
