openapi: 3.0.3
info: {title: Library, version: "1"}
paths:
  /books/{id}:
    get:
      operationId: getBook
      tags: [books]
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer}}
        - {name: language, in: query, schema: {type: string}}
      responses:
        "200":
          description: The book
          content:
            application/json:
              schema:
                type: object
                required: [id, title]
                properties: {id: {type: integer}, title: {type: string}}
  /loans:
    post:
      operationId: lend
      tags: [loans]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [book, reader]
              properties: {book: {type: integer}, reader: {type: string}}
      responses:
        "201":
          description: The loan
          content:
            application/json:
              schema:
                type: object
                properties: {reader: {type: string}, days: {type: integer}}
