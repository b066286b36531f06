"""A veterinary clinic in FastAPI: `python clinic.py PORT [faulty]`. Faults: F1 to F10."""

import datetime
import itertools
import sys
from typing import Annotated, Any, Literal

import uvicorn
from fastapi import Depends, FastAPI, HTTPException, Query, Request
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field

FAULTY = "faulty" in sys.argv
Species = Literal["dog", "cat", "rabbit", "parrot", "ferret"]
Json = dict[str, Any]


class Problem(BaseModel):
    detail: str


class Address(BaseModel):
    city: str = Field(min_length=1, max_length=40)
    postcode: str = Field(pattern=r"^[0-9]{5}$")


class NewOwner(BaseModel):
    name: str = Field(min_length=1, max_length=60)
    phone: str | None = Field(None, max_length=20)
    address: Address | None = None


class Owner(NewOwner):
    id: int


class NewPet(BaseModel):
    owner_id: int
    name: str = Field(min_length=1, max_length=30)
    species: Species
    grams: int = Field(ge=1, le=120_000, strict=True)


class Pet(NewPet):
    id: int


class Card(BaseModel):
    kind: Literal["card"]
    last4: str = Field(pattern=r"^[0-9]{4}$")


class Insurance(BaseModel):
    kind: Literal["insurance"]
    policy: str = Field(min_length=3, max_length=12)


class NewVisit(BaseModel):
    day: datetime.date = Field(strict=False)
    minutes: int = Field(
        ge=5, le=None if FAULTY else 120, strict=True, json_schema_extra={"maximum": 120}
    )  # F6
    payment: Annotated[Card | Insurance, Field(discriminator="kind")]


class Visit(BaseModel):
    id: int
    pet_id: int
    day: datetime.date
    state: Literal["booked", "done"]


def signed_in(
    request: Request, token: Annotated[Any, Depends(HTTPBearer(auto_error=False))]
) -> None:
    if FAULTY and request.method == "DELETE" and "/pets/" in request.url.path:  # F8
        return
    if token is None or token.credentials != "trial-token":
        raise HTTPException(401, "Sign in")


app = FastAPI(title="Clinic", responses={code: {"model": Problem} for code in (400, 401, 404)})
AUTH = [Depends(signed_in)]
ids = itertools.count(7001)
owners: dict[int, Json] = {4101: {"id": 4101, "name": "Ada", "phone": "555", "address": None}}
pets: dict[int, Json] = {
    5201: {"id": 5201, "owner_id": 4101, "name": "Rex", "species": "dog", "grams": 9000}
}
visits: dict[int, Json] = {6301: {"id": 6301, "pet_id": 5201, "day": "2024-05-01", "state": "done"}}


def find(table: dict[int, Json], key: int) -> Json:
    if key not in table:
        raise HTTPException(404, "Not found")
    return table[key]


def add(table: dict[int, Json], record: Json) -> Json:
    key = next(ids)
    table[key] = {**record, "id": key}
    return table[key]


@app.get("/_state", include_in_schema=False)
async def state() -> Json:
    return {"owners": owners, "pets": pets, "visits": visits}


@app.get("/owners", dependencies=AUTH, response_model=list[Owner])
async def list_owners(q: Annotated[str, Query(max_length=30)] = "") -> Any:
    if FAULTY:
        q.encode("ascii")  # F1
    return [owner for owner in owners.values() if q in owner["name"]]


@app.post("/owners", dependencies=AUTH, status_code=201, response_model=Owner)
async def create_owner(body: NewOwner) -> Any:
    return add(owners, body.model_dump())


@app.get("/owners/{owner_id}", dependencies=AUTH, response_model=Owner)
async def get_owner(owner_id: int) -> Any:
    owner = find(owners, owner_id)
    return JSONResponse({**owner, "id": str(owner_id)}) if FAULTY else owner  # F2


@app.put("/owners/{owner_id}", dependencies=AUTH, response_model=Owner)
async def replace_owner(owner_id: int, body: NewOwner) -> Any:
    owner = find(owners, owner_id)
    if FAULTY and "phone" in body.model_fields_set and body.phone is None:  # F3
        raise AttributeError("phone")
    owner.update(body.model_dump())
    return owner


@app.delete("/owners/{owner_id}", dependencies=AUTH, status_code=204)
async def delete_owner(owner_id: int) -> None:
    del owners[find(owners, owner_id)["id"]]


@app.get("/pets", dependencies=AUTH, response_model=list[Pet])
async def list_pets(
    species: Species = "dog", limit: Annotated[int, Query(ge=0, le=50)] = 20
) -> Any:
    if FAULTY and limit == 0:  # F4
        raise ZeroDivisionError
    return [pet for pet in pets.values() if pet["species"] == species][:limit]


@app.post("/pets", dependencies=AUTH, status_code=201, response_model=Pet)
async def create_pet(body: NewPet) -> Any:
    find(owners, body.owner_id)
    if FAULTY and body.species == "ferret":  # F5
        raise KeyError(body.species)
    return add(pets, body.model_dump())


@app.get("/pets/{pet_id}", dependencies=AUTH, response_model=Pet)
async def get_pet(pet_id: int) -> Any:
    if FAULTY and pet_id not in pets:  # F7
        return PlainTextResponse("No such pet", 404)
    return find(pets, pet_id)


@app.delete("/pets/{pet_id}", dependencies=AUTH, status_code=204)
async def delete_pet(pet_id: int) -> None:
    del pets[find(pets, pet_id)["id"]]


@app.post("/pets/{pet_id}/visits", dependencies=AUTH, status_code=201, response_model=Visit)
async def book_visit(pet_id: int, body: NewVisit) -> Any:
    find(pets, pet_id)
    if FAULTY and body.payment.kind == "insurance":  # F9
        raise AttributeError("last4")
    return add(visits, {"pet_id": pet_id, "day": str(body.day), "state": "booked"})


@app.get("/pets/{pet_id}/visits", dependencies=AUTH, response_model=list[Visit])
async def list_visits(pet_id: int) -> Any:
    find(pets, pet_id)
    return [visit for visit in visits.values() if visit["pet_id"] == pet_id]


@app.delete("/visits/{visit_id}", dependencies=AUTH, status_code=204, response_model=None)
async def cancel_visit(visit_id: int) -> Any:
    del visits[find(visits, visit_id)["id"]]
    return JSONResponse({"queued": True}, 202) if FAULTY else None  # F10


if __name__ == "__main__":
    uvicorn.run(app, port=int(sys.argv[1]), log_level="critical")
