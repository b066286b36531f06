"""A FastAPI lending library, in which each named fault can be switched on."""

from datetime import date
from itertools import count
from typing import Annotated, Literal

from fastapi import Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field

TOKEN = "a-token-of-the-library"


class NewAuthor(BaseModel):
    name: Annotated[str, Field(min_length=1, max_length=20)]


class Author(NewAuthor):
    id: int


class NewBook(BaseModel):
    title: Annotated[str, Field(max_length=40)]
    author_id: int
    copies: Annotated[int, Field(ge=0, le=99)] = 1
    shelf: Literal["new", "old", "rare"] = "new"
    published: date | None = None
    tags: list[str] = []


class Book(NewBook):
    id: int


def library(*faults):
    app = FastAPI(title="Library", responses={404: {}, 401: {}})
    authors = app.state.authors = {1: {"id": 1, "name": "Ada"}}
    books = app.state.books = {
        number: Book(id=number, title=f"Book {number}", author_id=1).model_dump()
        for number in (1, 2, 73)
    }
    app.state.seen = []
    ids = count(100)

    @app.middleware("http")
    async def note(request, call_next):
        app.state.seen.append(f"{request.method} {request.url.path}?{request.url.query}")
        return await call_next(request)

    def signed_in(given=Depends(HTTPBearer(auto_error=False))):  # noqa: B008
        if "open" not in faults and getattr(given, "credentials", None) != TOKEN:
            raise HTTPException(401)

    def found(records, number):
        if number not in records:
            raise HTTPException(404)
        return records[number]

    @app.post("/authors", status_code=201)
    def add_author(author: NewAuthor) -> Author:
        if "ascii" in faults:
            author.name.encode("ascii")
        number = next(ids)
        authors[number] = {"id": number, **author.model_dump()}
        return authors[number]

    @app.delete("/authors/{author_id}", status_code=204, dependencies=[Depends(signed_in)])
    def remove_author(author_id: int):
        del authors[found(authors, author_id)["id"]]

    @app.get("/books")
    def list_books(limit: Annotated[int, Query(ge=0, le=50)] = 10) -> list[Book]:
        if "zero" in faults:
            _ = len(books) / limit
        if "text" in faults and limit == 50:
            return PlainTextResponse("all")
        return list(books.values())[:limit]

    @app.post("/books", status_code=201)
    def add_book(book: NewBook) -> Book:
        found(authors, book.author_id)
        if "rare" in faults and book.shelf == "rare":
            return Response(status_code=409)
        number = next(ids)
        books[number] = {"id": number, **book.model_dump()}
        return books[number]

    @app.get("/books/{book_id}")
    def get_book(book_id: int) -> Book:
        if "null" in faults and book_id == 73:
            return JSONResponse({**books[73], "title": None})
        return found(books, book_id)

    schema = {"$ref": "#/components/schemas/NewBook"}
    body = {"required": True, "content": {"application/json": {"schema": schema}}}

    @app.put("/books/{book_id}", status_code=204, openapi_extra={"requestBody": body})
    async def replace_book(book_id: int, request: Request):
        try:
            given = await request.json()
            if "bound" in faults and given.get("copies") == 100:
                given["copies"] = 99
            found(books, book_id).update(NewBook(**given).model_dump())
        except (ValueError, TypeError, AttributeError):
            return JSONResponse({}, 422)

    @app.delete("/books/{book_id}", status_code=204)
    def remove_book(book_id: int):
        del books[found(books, book_id)["id"]]

    @app.delete("/books", status_code=204)
    @app.post("/reset", status_code=204)
    @app.get("/logout", status_code=204)
    def remove_all():
        books.clear()

    return app
