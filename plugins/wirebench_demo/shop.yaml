openapi: 3.1.0
info: {title: Shop, version: "1"}
servers:
  - url: "{address}/shop"
paths:
  /products/{id}:
    get:
      operationId: getProduct
      summary: Get a product
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer, minimum: 1}}
      responses:
        "200":
          description: The product
          content:
            application/json:
              schema:
                type: object
                required: [id, name, price]
                properties:
                  id: {type: integer}
                  name: {type: string}
                  price: {type: number}
                  tags: {type: array, items: {type: string}}
        "404":
          description: There is no such product
