openapi: 3.0.3
info: {title: Library, version: "1.0"}
servers: [{url: /v1}]
paths:
  /loans/{no}:
    get:
      operationId: getLoan
      parameters: [{name: "no", in: path, required: true, schema: {type: integer}}]
      responses:
        "200":
          description: The loan.
          content:
            application/json:
              schema:
                type: object
                required: ["no", title]
                properties:
                  "no": {type: integer}
                  title: {type: string}
                  returnedAt: {type: string, nullable: true}
