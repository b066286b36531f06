"""A FastAPI app with the middleware, as its author would write it."""

from contextlib import asynccontextmanager
from datetime import date
from decimal import Decimal
from typing import Annotated

from fastapi import (
    APIRouter,
    BackgroundTasks,
    Cookie,
    Depends,
    FastAPI,
    Form,
    Header,
    HTTPException,
    Query,
    Request,
)
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse, StreamingResponse
from fastapi.security import APIKeyHeader, HTTPBearer
from pydantic import BaseModel, Field

from wirebench_nwire.asgi import NwireMiddleware, current_envelope, emit


class Author(BaseModel):
    name: str


class Post(BaseModel):
    title: str = Field(min_length=1)
    body: str = ""
    authors: list[Author] = []


class Published(BaseModel):
    title: str
    on: date


class Renamed(BaseModel):
    id: str


class Login(BaseModel):
    name: str
    password: str


posts = APIRouter(prefix="/posts", tags=["posts"])
other = APIRouter()


@posts.post("", status_code=201)
def publish(post: Post, later: BackgroundTasks):
    """Publish a post."""
    envelope = current_envelope()
    emit("post.published", Published(title=post.title, on=date(2030, 1, 2)))
    later.add_task(emit, "feed.rebuilt")
    return {"title": post.title, "by": envelope.user_id, "tenant": envelope.tenant}


@posts.get("/latest")
async def latest():
    return "the latest"


@posts.get("/{slug}")
async def read(
    slug: str,
    tag: Annotated[list[str], Query()] = [],  # noqa: B006
    draft: bool = False,
    page: int = 1,
    sig: str = "",
    x_api_key: Annotated[str, Header()] = "",
    theme: Annotated[str, Cookie()] = "",
):
    return {"slug": slug, "tag": tag, "draft": draft, "theme": theme, "echo": x_api_key}


@posts.put("/{id}")
async def rename(id: int, renamed: Renamed):  # noqa: A002
    return [id, renamed.id]


@other.post("/sum")
async def add(numbers: list[Decimal]):
    return str(sum(numbers))


@other.post("/subscribe")
async def subscribe(email: Annotated[str, Form()]):
    return email


@other.post("/login")
async def login(given: Login, request: Request):
    emit(
        "user.seen",
        {
            "password": given.password,
            "note": f"typed {given.password}",
            "url": str(request.url),
            "seen": [request.headers.get("authorization"), request.cookies.get("sid")],
        },
    )
    return {"token": "issued-token-1234", "hello": given.password}


@other.get("/vault")
async def vault(
    bearer: Annotated[object, Depends(HTTPBearer())],
    key: Annotated[str, Depends(APIKeyHeader(name="X-Vault"))],
):
    return [len(bearer.credentials), len(key)]


@other.post("/crash")
async def crash():
    raise RuntimeError("driver says no")


@other.post("/unavailable")
async def unavailable():
    raise HTTPException(503, "driver says no")


@other.post("/conflict")
async def conflict():
    raise HTTPException(409, "That title is taken.")


@other.post("/admin/wipe")
async def wipe():
    return "wiped"


@other.post("/shout")
async def shout(times: int, size: int):
    for number in range(times):
        emit("shouted", {"number": number, "text": "x" * size})
    return "y" * size


@other.post("/odd")
async def odd():
    emit("odd", {"thing": object(), "price": Decimal("0.10000000000000000001")})
    endless_payload = {}
    endless_payload["itself"] = endless_payload
    emit("odd", endless_payload)


@other.get("/endless")
async def endless():
    return StreamingResponse(iter(lambda: b"x" * 2**20, None))


def blog(**options):
    @asynccontextmanager
    async def lifespan(app):
        emit("app.started")
        yield

    app = FastAPI(title="Blog", lifespan=lifespan, debug=True)
    app.include_router(posts)
    app.include_router(other)
    app.add_middleware(NwireMiddleware, events={"post.published": Published}, **options)
    app.add_middleware(CORSMiddleware, allow_origins=["*"])

    @app.middleware("http")
    async def admins_only(request, proceed):
        if request.url.path.startswith("/admin"):
            return JSONResponse({"detail": "Admins only."}, 403)
        return await proceed(request)

    return app
