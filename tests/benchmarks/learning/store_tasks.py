"""Seven tasks on Django REST framework. Each follows the function that makes its data."""

import itertools

from tests.benchmarks.learning.store import PASSWORD
from tests.benchmarks.learning.tasks import task


def every(do, table, **query):
    rows = []
    for page in itertools.count(1):
        body = do(f"GET /{table}/", query=query | ({"page": page} if page > 1 else {})).body
        rows += body["results"]
        if not body["next"]:
            break
    return rows


def price(case):
    return f"{case.randint(100, 9999) / 100:.2f}"


def new_products(server, case, **columns):
    server.clear()
    return [
        server.add(
            "products",
            **{"sku": sku, "name": case.text(), "price": price(case), "stock": case.randint(1, 40)}
            | {name: values[n] for name, values in columns.items()},
        )
        for n, sku in enumerate(case.names())
    ]


def new_customers(server, case):
    return [server.add("customers", email=f"{n}@example.test", name=n) for n in case.names()]


def low_stock(server, case):
    below = case.randint(8, 30)
    gaps = case.spread(-1, 1, -1, 1)
    new_products(server, case, stock=[below + gap * case.randint(0, 7) for gap in gaps])
    return {"below": below, "amount": case.randint(10, 90)}


@task("Store", low_stock)
def restock(do, below, amount):
    for row in every(do, "products"):
        if row["stock"] < below:
            body = {"stock": row["stock"] + amount}
            do("PATCH /products/{id}/", path={"id": row["id"]}, body=body)


def a_basket(server, case):
    products, customers = new_products(server, case), new_customers(server, case)
    chosen = case.sample(products, case.size // 2 + 1)
    if case.is_odd:
        # A search for the first SKU now finds a longer one first.
        sku, chosen[0].sku = chosen[0].sku, chosen[0].sku + "-xl"
        chosen[0].save()
        chosen[0] = server.add("products", sku=sku, name="plain", price="1.00")
    email = case.choice(customers).email if case.turn % 2 else f"{case.name()}@example.test"
    items = [{"sku": row.sku, "quantity": case.randint(1, 9)} for row in chosen]
    return {"email": email, "name": case.name(), "note": case.text(), "items": items}


@task("Store", a_basket)
def place_order(do, email, name, note, items):
    login = do("POST /token/", body={"username": "ada", "password": PASSWORD})
    headers = {"Authorization": f"Bearer {login.handles['/access']}"}
    found = [row for row in every(do, "customers", search=email) if row["email"] == email]
    customer = (
        found[0] if found else do("POST /customers/", body={"email": email, "name": name}).body
    )
    order = do("POST /orders/", body={"customer": customer["id"], "note": note}).body
    for item in items:
        rows = every(do, "products", search=item["sku"])
        (product,) = (row for row in rows if row["sku"] == item["sku"])
        body = {"order": order["id"], "product": product["id"], "quantity": item["quantity"]}
        do("POST /lines/", headers=headers, body=body)
    do("PATCH /orders/{id}/", path={"id": order["id"]}, body={"status": "placed"})


def a_title(server, case):
    server.clear()
    return {"title": " ".join(["broken"] * case.is_odd + ["a"] * (case.size - 2) + [case.name()])}


@task("Store", a_title)
def publish_export(do, title):
    path = {"id": do("POST /exports/", body={"title": title}).body["id"]}
    while (state := do("GET /exports/{id}/", path=path).body["state"]) == "running":
        pass
    if state == "done":
        do("PATCH /exports/{id}/", path=path, body={"published": True})


def a_price_list(server, case):
    known = [row.sku for row in new_products(server, case)]
    skus = [
        old if is_old else case.name() + "n"
        for old, is_old in zip(known, case.spread(1, 0), strict=True)
    ]
    rows = [{"sku": sku, "name": case.text(), "price": price(case)} for sku in skus]
    if case.is_odd:
        rows[skus.index(next(sku for sku in skus if sku not in known))]["name"] = " "
    return {"rows": rows}


@task("Store", a_price_list)
def import_prices(do, rows):
    for row in rows:
        if do("POST /products/", body=row).status == 400:
            (old,) = (p for p in every(do, "products", search=row["sku"]) if p["sku"] == row["sku"])
            do("PATCH /products/{id}/", path={"id": old["id"]}, body={"price": row["price"]})


def some_orders(server, case):
    server.clear()
    customers = new_customers(server, case)
    one, other = case.sample(customers, 2)
    last = "held" if case.is_odd else "shipped"
    pairs = case.spread((one, "placed"), (one, last), (other, "placed"), (one, "placed"))
    for customer, status in [*pairs, (other, "shipped")]:
        server.add("orders", customer=customer, status=status, note=case.text())
    return {"email": one.email}


@task("Store", some_orders)
def cancel_orders(do, email):
    (customer,) = every(do, "customers", search=email)
    for order in every(do, "orders"):
        if order["customer"] == customer["id"] and order["status"] == "placed":
            do("PATCH /orders/{id}/", path={"id": order["id"]}, body={"status": "cancelled"})


def some_inactive(server, case):
    new_products(server, case, active=case.spread(False, True))
    return {}


@task("Store", some_inactive)
def purge_inactive(do):
    for row in every(do, "products"):
        if not row["active"]:
            do("DELETE /products/{id}/", path={"id": row["id"]})


def duplicate_customers(server, case):
    server.clear()
    keep, drop, other = case.sample(new_customers(server, case), 3)
    for customer in case.spread(drop, keep, drop, other):
        server.add("orders", customer=customer, status="placed", note=case.text())
    return {"keep": "nosuch@example.test" if case.is_odd else keep.email, "drop": drop.email}


@task("Store", duplicate_customers)
def merge_customers(do, keep, drop):
    ids = {row["email"]: row["id"] for row in every(do, "customers")}
    for order in every(do, "orders"):
        if order["customer"] == ids[drop]:
            do("PATCH /orders/{id}/", path={"id": order["id"]}, body={"customer": ids[keep]})
    do("DELETE /customers/{id}/", path={"id": ids[drop]})
