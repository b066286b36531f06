kind: workflow
formatVersion: 1
name: order
version: 1
evidence:
  coverage: 1
  recordings:
  - 01MBBHKC382AD90MXPV6C3CWSN
  - 01MBBHKC3FB843W0W0HR4BX01K
  - 01MBBHKC3HWNEYGG6TDFN8NXKP
  - 01MBBHKC3MWNEXYNR024QJZSRP
  - 01MBBHKC3P15YCDPGMXFHYC7M4
machine:
  inputs:
    type: object
    properties:
      customer:
        type: string
      items:
        type: array
        items:
          type: object
          properties:
            sku:
              type: string
            quantity:
              type: integer
          required:
          - sku
          - quantity
          additionalProperties: false
        minItems: 1
      fields:
        type: array
        items:
          type: object
          properties:
            name:
              type: string
            value:
              type: string
          required:
          - name
          - value
          additionalProperties: false
        minItems: 1
    required:
    - customer
    - items
    - fields
    additionalProperties: false
  goals:
    submitted:
    - customer
    - items
    - fields
  loops:
    items:
      over:
        from: input
        path: /items
    fields:
      over:
        from: input
        path: /fields
  states:
    start:
      outcomes:
        taken:
          next:
          - go: login
    login:
      send:
        step: ops/LOGIN
        target: ops
        operation: LOGIN
      outcomes:
        OK:
          expect:
            fields:
              /body/text: string
              /body/session: string
          next:
          - go: start-order
    start-order:
      send:
        step: ops/START_ORDER
        target: ops
        operation: START_ORDER
        arguments:
          /customer:
            from: input
            path: /customer
      outcomes:
        OK:
          expect:
            fields:
              /body/text: string
              /body/order: string
          next:
          - when:
            - value:
                from: more
                loop: items
              among:
              - true
            go: next-of-items
          - when:
            - value:
                from: more
                loop: fields
              among:
              - true
            - value:
                from: more
                loop: items
              among:
              - false
            go: next-of-fields
          - when:
            - value:
                from: more
                loop: fields
              among:
              - false
            - value:
                from: more
                loop: items
              among:
              - false
            after:
            - ops/ADD_ITEM
            - ops/SET_FIELD
            go: review
    next-of-items:
      take: items
      outcomes:
        taken:
          next:
          - go: add-item
    add-item:
      send:
        step: ops/ADD_ITEM
        target: ops
        operation: ADD_ITEM
        arguments:
          /sku:
            from: item
            path: /sku
            loop: items
          /quantity:
            from: converted
            of:
              from: item
              path: /quantity
              loop: items
            to: string
      outcomes:
        OK:
          expect:
            fields:
              /body/text: string
              /body/line: string
          next:
          - when:
            - value:
                from: more
                loop: items
              among:
              - true
            go: next-of-items
          - when:
            - value:
                from: more
                loop: fields
              among:
              - true
            - value:
                from: more
                loop: items
              among:
              - false
            go: next-of-fields
          - when:
            - value:
                from: more
                loop: fields
              among:
              - false
            - value:
                from: more
                loop: items
              among:
              - false
            after:
            - ops/SET_FIELD
            go: review
        ERR OUT_OF_STOCK failed:
          expect:
            fields:
              /body/text: string
              /body/substitute: string
            words:
            - err
            - of
            - out
            - stock
          next:
          - go: substitute
    next-of-fields:
      take: fields
      outcomes:
        taken:
          next:
          - when:
            - value:
                from: more
                loop: items
              among:
              - false
            after:
            - ops/ADD_ITEM
            go: set-field
    set-field:
      send:
        step: ops/SET_FIELD
        target: ops
        operation: SET_FIELD
        arguments:
          /name:
            from: item
            path: /name
            loop: fields
          /value:
            from: item
            path: /value
            loop: fields
      outcomes:
        OK:
          expect:
            fields:
              /body/text: string
          next:
          - when:
            - value:
                from: more
                loop: items
              among:
              - true
            go: next-of-items
          - when:
            - value:
                from: more
                loop: fields
              among:
              - true
            - value:
                from: more
                loop: items
              among:
              - false
            go: next-of-fields
          - when:
            - value:
                from: more
                loop: fields
              among:
              - false
            - value:
                from: more
                loop: items
              among:
              - false
            after:
            - ops/ADD_ITEM
            go: review
    substitute:
      send:
        step: ops/SUBSTITUTE
        target: ops
        operation: SUBSTITUTE
        arguments:
          /sku:
            from: failure
            path: /body/substitute
            step: ops/ADD_ITEM
      outcomes:
        OK:
          expect:
            fields:
              /body/text: string
              /body/line: string
          next:
          - when:
            - value:
                from: more
                loop: items
              among:
              - true
            go: next-of-items
          - when:
            - value:
                from: more
                loop: fields
              among:
              - true
            - value:
                from: more
                loop: items
              among:
              - false
            go: next-of-fields
          - when:
            - value:
                from: more
                loop: fields
              among:
              - false
            - value:
                from: more
                loop: items
              among:
              - false
            after:
            - ops/SET_FIELD
            go: review
    review:
      send:
        step: ops/REVIEW
        target: ops
        operation: REVIEW
        safe: true
      outcomes:
        OK:
          expect:
            fields:
              /body/text: string
          next:
          - after:
            - ops/ADD_ITEM
            - ops/SET_FIELD
            go: validate
    validate:
      send:
        step: ops/VALIDATE
        target: ops
        operation: VALIDATE
      outcomes:
        OK:
          expect:
            fields:
              /body/text: string
            among:
              /body/text:
              - OK
          next:
          - after:
            - ops/ADD_ITEM
            - ops/SET_FIELD
            go: submit
        ERR FIX_REQUIRED failed:
          expect:
            fields:
              /body/text: string
              /body/suggestion: string
            words:
            - err
            - field
            - fix
            - required
            - suggestion
          next:
          - after:
            - ops/ADD_ITEM
            - ops/SET_FIELD
            go: correct
    submit:
      send:
        step: ops/SUBMIT
        target: ops
        operation: SUBMIT
        arguments:
          /order:
            from: reply
            path: /body/order
            step: ops/START_ORDER
      outcomes:
        OK:
          expect:
            fields:
              /body/text: string
              /body/confirmation: string
          next:
          - after:
            - ops/ADD_ITEM
            - ops/SET_FIELD
            go: finalize
    correct:
      send:
        step: ops/CORRECT
        target: ops
        operation: CORRECT
        arguments:
          /name:
            from: failure
            path: /body/field
            step: ops/VALIDATE
          /value:
            from: failure
            path: /body/suggestion
            step: ops/VALIDATE
      outcomes:
        OK:
          expect:
            fields:
              /body/text: string
          next:
          - after:
            - ops/ADD_ITEM
            - ops/SET_FIELD
            go: validate
    finalize:
      send:
        step: ops/FINALIZE
        target: ops
        operation: FINALIZE
        arguments:
          /confirmation:
            from: reply
            path: /body/confirmation
            step: ops/SUBMIT
      outcomes:
        OK:
          expect:
            fields:
              /body/text: string
              /body/order: string
              /body/state: string
            among:
              /body/state:
              - final
          next:
          - after:
            - ops/ADD_ITEM
            - ops/SET_FIELD
            goal: submitted
