"""A GraphQL service on Ariadne."""

from ariadne import MutationType, QueryType, make_executable_schema
from ariadne.asgi import GraphQL
from starlette.responses import PlainTextResponse

SDL = """\
type Query {
  "One book. It is null if there is none."
  book(id: ID!): Book
  books(first: Int, last: Int, after: String, genre: Genre): BookConnection!
  search(text: String!, fields: [String!]): [Found!]!
  half(of: Float!): Float!
  broken: Book
}
type Mutation { addBook(input: NewBook!): Added! }
type Subscription { added: Book! }
type Book { id: ID!, title: String!, genre: Genre, author: Author, similar(most: Int): [Book!] }
type Author { id: ID, name: String!, books: [Book!]! }
union Found = Book | Author
enum Genre { NOVEL POETRY }
input NewBook { title: String!, genre: Genre = NOVEL }
type Added { book: Book, userErrors: [UserError!]! }
type UserError { message: String! }
type BookConnection { edges: [BookEdge!]!, pageInfo: PageInfo! }
type BookEdge { cursor: String!, node: Book! }
type PageInfo { hasNextPage: Boolean!, hasPreviousPage: Boolean, endCursor: String }
"""
BOOKS = [
    {"id": str(at), "title": f"Book {at}", "genre": "NOVEL", "author": {"name": "Ada"}}
    for at in range(45)
]


class Library:
    """An ASGI app. With a `token`, it turns away each request that lacks it."""

    def __init__(self, token=None, **options):
        self.token, self.added, self.methods = token, [], []
        query, mutation = QueryType(), MutationType()
        query.set_field("book", lambda *_, **given: BOOKS[int(given["id"])])
        query.set_field("books", self._page)
        query.set_field("search", lambda *_, **given: [{"__typename": "Book", **BOOKS[0]}])
        query.set_field("half", lambda *_, of: of / 2)
        query.set_field("broken", lambda *_: 1 / 0)
        mutation.set_field("addBook", self._add)
        self._app = GraphQL(make_executable_schema(SDL, query, mutation), **options)

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            self.methods.append(scope["method"])
            given = dict(scope["headers"]).get(b"authorization", b"").decode()
            is_barred = self.token and given != f"Bearer {self.token}"
            await (PlainTextResponse("", 401) if is_barred else self._app)(scope, receive, send)

    def _page(self, *_, first=None, last=None, after="-1", genre=None):
        page = BOOKS[-last:] if last else BOOKS[int(after) + 1 :][:first]
        return {
            "edges": [{"cursor": book["id"], "node": book} for book in page],
            "pageInfo": {
                "hasNextPage": page[-1] != BOOKS[-1],
                "hasPreviousPage": page[0] != BOOKS[0],
                "endCursor": page[-1]["id"],
            },
        }

    def _add(self, *_, **given):
        self.added.append(given["input"])
        return {"book": {"id": "new", **given["input"]}, "userErrors": []}
