"""A shelf of books, as an OpenAPI document and as a WSDL."""

SHELF = """\
openapi: 3.0.3
info: {title: Shelf, version: "1"}
paths:
  /books:
    get:
      operationId: listBooks
      parameters:
        - {name: genre, in: query, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer}}
        - {name: offset, in: query, schema: {type: integer}}
      responses:
        "200":
          description: ok
          content:
            application/json:
              schema:
                title: Page
                type: object
                required: [items, total]
                properties:
                  total: {type: integer}
                  items: {type: array, items: {$ref: "#/components/schemas/Book"}}
    post:
      operationId: createBook
      requestBody: &draft
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Draft"}}}
      responses:
        "201": &book
          description: ok
          content: {application/json: {schema: {$ref: "#/components/schemas/Book"}}}
  /books/{bookId}:
    parameters: [&id {name: bookId, in: path, required: true, schema: {type: integer}}]
    get: {operationId: getBook, responses: {"200": *book, "404": {description: gone}}}
    put: {operationId: replaceBook, requestBody: *draft, responses: {"200": *book}}
    patch:
      operationId: changeBook
      requestBody: {content: {application/json: {schema: {type: object}}}}
      responses: {"200": *book}
    delete: {operationId: deleteBook, responses: {"204": {description: ok}}}
  /books/{bookId}/notes:
    parameters: [*id]
    get:
      operationId: listNotes
      responses:
        "200":
          description: ok
          content:
            application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Note"}}}
    post:
      operationId: addNote
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Note"}}}}
      responses:
        "201":
          description: ok
          content:
            application/json:
              schema:
                title: Added
                type: object
                properties: {data: {$ref: "#/components/schemas/Note"}}
  /authors/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get:
      operationId: getAuthor
      responses:
        "200":
          description: ok
          content:
            application/json:
              schema: {title: Author, type: object, properties: {id: {type: integer}}}
    delete: {operationId: deleteAuthor, responses: {"204": {description: ok}}}
components:
  schemas:
    Draft:
      type: object
      required: [title]
      properties:
        title: {type: string}
        genre: {type: string}
        pages: {type: integer}
        code: {type: string}
    Book:
      type: object
      required: [id, title, added]
      properties:
        id: {type: integer}
        title: {type: string}
        genre: {type: string}
        pages: {type: integer}
        code: {type: string, maxLength: 3}
        added: {type: string, format: date-time}
        pin: {type: string, format: password}
    Note:
      type: object
      properties:
        id: {type: string, format: uuid, readOnly: true}
        book_id: {type: integer, readOnly: true}
        text: {type: string}
"""

_BOOK = '<element name="{}" type="t:Book"/>'
_ID = '<element name="bookId" type="long"/>'
_OPERATIONS = {
    "createBook": (_BOOK.format("book"), '<element name="return" type="long"/>'),
    "getBook": (_ID, _BOOK.format("return")),
    "getBookByTitle": ('<element name="title" type="string"/>', _BOOK.format("return")),
    "getAllBooks": (
        "",
        '<element name="return" type="t:Book" minOccurs="0" maxOccurs="unbounded"/>',
    ),
    "updateBook": (_BOOK.format("book"), _BOOK.format("return")),
    "deleteBook": (_ID, '<element name="return" type="boolean"/>'),
}


def _each(template):
    return "".join(
        template.format(name=name, given=given, result=result)
        for name, (given, result) in _OPERATIONS.items()
    )


_ELEMENTS = _each("""
  <element name="{name}"><complexType><sequence>{given}</sequence></complexType></element>
  <element name="{name}Response"><complexType><sequence>{result}</sequence></complexType></element>
""")
_MESSAGES = _each("""
  <message name="{name}"><part name="parameters" element="t:{name}"/></message>
  <message name="{name}Response"><part name="parameters" element="t:{name}Response"/></message>
""")
_ABSTRACT = _each("""
  <operation name="{name}">
    <input message="t:{name}"/><output message="t:{name}Response"/>
    <fault name="Closed" message="t:Closed"/><fault name="NotFound" message="t:NotFound"/>
  </operation>""")
_BOUND = _each("""
  <operation name="{name}">
    <s:operation soapAction=""/>
    <input><s:body use="literal"/></input><output><s:body use="literal"/></output>
    <fault name="Closed"><s:fault name="Closed" use="literal"/></fault>
    <fault name="NotFound"><s:fault name="NotFound" use="literal"/></fault>
  </operation>""")

BOOKS = f"""\
<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:t="urn:books" name="Books"
    xmlns:s="http://schemas.xmlsoap.org/wsdl/soap/" targetNamespace="urn:books">
  <types><schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:books">
    <complexType name="Book"><sequence>
      <element name="id" type="long" minOccurs="0"/><element name="title" type="string"/>
      <element name="price" type="decimal" minOccurs="0"/>
    </sequence></complexType>
    <element name="Shut">
      <complexType><sequence><element name="until" type="date"/></sequence></complexType>
    </element>
    <element name="Missing" type="string"/>
    {_ELEMENTS}
  </schema></types>
  {_MESSAGES}
  <message name="Closed"><part name="fault" element="t:Shut"/></message>
  <message name="NotFound"><part name="fault" element="t:Missing"/></message>
  <portType name="Shelf">{_ABSTRACT}</portType>
  <binding name="Shelf" type="t:Shelf">
    <s:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>{_BOUND}
  </binding>
  <service name="Books">
    <port name="Shelf" binding="t:Shelf"><s:address location="https://books.example/"/></port>
  </service>
</definitions>"""
