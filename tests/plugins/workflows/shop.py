"""A REST shop that checks its token and its ids, and an agent's way of ordering from it."""

import secrets
from typing import Annotated

from fastapi import Body, FastAPI, Header, HTTPException, Response
from fastapi.responses import JSONResponse

PASSWORD = "correct-horse-battery"
Token = Annotated[str, Header()]
Text = Annotated[str, Body(embed=True)]


class Shop:
    def __init__(self):
        self.tokens, self.orders = set(), {}
        self.id_key = "id"
        """Changing it makes a new release of the service."""
        self.final_status = "ready"
        self.app = FastAPI(title="Shop")
        self.app.post("/login")(self.login)
        self.app.post("/orders", status_code=201)(self.create)
        self.app.post("/orders/{order_id}/items", status_code=201)(self.add)
        self.app.get("/orders/{order_id}")(self.read)
        self.app.post("/orders/{order_id}/submit")(self.submit)

    @property
    def last(self):
        return list(self.orders.values())[-1]

    def login(self, user: Text, password: Text):
        if password != PASSWORD:
            raise HTTPException(401, "Wrong password")
        self.tokens.add(token := secrets.token_urlsafe())
        return {"token": token}

    def create(self, customer: Text, x_session: Token, response: Response):
        self._check(x_session)
        number = len(self.orders) + 1
        self.orders[number] = {"customer": customer, "items": [], "polls": 0, "submits": 0}
        response.headers["Location"] = f"/orders/{number}"
        return {self.id_key: number, "status": "open"}

    def add(self, order_id: int, sku: Text, qty: Annotated[int, Body()], x_session: Token):
        self._check(x_session)
        if sku.startswith("GONE"):
            offer = {"code": "OUT_OF_STOCK", "alternatives": [{"sku": f"NEW{sku[4:]}"}]}
            return JSONResponse(offer, 409)
        self.orders[order_id]["items"].append((sku, qty))
        return {"id": len(self.orders[order_id]["items"])}

    def read(self, order_id: int, x_session: Token):
        self._check(x_session)
        order = self.orders[order_id]
        order["polls"] += 1
        return {"status": self.final_status if order["polls"] > len(order["items"]) else "pricing"}

    def submit(self, order_id: int, x_session: Token):
        self._check(x_session)
        order = self.orders[order_id]
        order["submits"] += 1
        if order["polls"] <= len(order["items"]):
            raise HTTPException(409, "Not priced yet")
        return {"status": "submitted"}

    def _check(self, session):
        if session.removeprefix("Bearer ") not in self.tokens:
            raise HTTPException(401, "Log in")


def order(customer, **items):
    lines = [{"sku": sku, "qty": qty} for sku, qty in items.items()]
    return {"customer": customer, "password": PASSWORD, "items": lines}


ORDERS = [
    order("ann", A1=1),
    order("bob", B2=2, GONE3=3, C4=1),
    order("cyd", D5=4, E6=2),
    order("dee", F7=1, G8=5, H9=2, J1=3),
    order("eve", K2=2, GONE4=1),
]


def record_order(agent, inputs):
    def step(command, **arguments):
        typed = {"target": "Shop", "command": command, "arguments": arguments}
        return agent.call("wireframe_step", protocol="order", **typed)

    login = step("POST /login", body={"user": "clerk", "password": inputs["password"]})
    headers = {"x-session": f"Bearer {login['handles']['/token']}"}
    created = step("Shop/POST /orders", headers=headers, body={"customer": inputs["customer"]})
    known = {"headers": headers, "path": {"order_id": next(iter(created["response"].values()))}}
    for item in inputs["items"]:
        added = step("POST /orders/{order_id}/items", body=item, **known)
        if not added["ok"]:
            other = {**item, **added["response"]["alternatives"][0]}
            step("POST /orders/{order_id}/items", body=other, **known)
    while step("GET /orders/{order_id}", **known)["response"]["status"] == "pricing":
        pass
    assert step("POST /orders/{order_id}/submit", **known)["ok"]
    return agent.call("wireframe_record_done", protocol="order", goal="submitted", inputs=inputs)
