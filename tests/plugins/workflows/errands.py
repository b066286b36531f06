"""Services whose tasks combine loops with optional steps and with repairs."""

from tests.plugins.workflows.shapes import several, word
from tests.plugins.workflows.simulation import Shape


class Trip(Shape):
    """An optional step stands before a request that is refused until each fault is mended."""

    safe = frozenset({"job"})

    def on_open(self, city):
        self.unsigned, self.polls = [], self.random.randint(0, 3)
        return 201, {"state": "draft"}, {"location": f"/trips/{self.new_id('trip')}"}

    def on_add(self, trip, name, seat, age):
        if seat.endswith("A"):
            free = [f"{self.random.randint(30, 60)}{letter}" for letter in "CD"]
            return 409, {"error": {"code": "SEAT_TAKEN", "free": free}}
        traveller = self.new_id("tr")
        self.unsigned += [traveller] * (age < 18)
        return 201, {"id": traveller}

    def on_insure(self, trip, plan):
        return {"ok": True}

    def on_waive(self, trip, traveller):
        self.unsigned.remove(traveller)
        return {}

    def on_quote(self, trip):
        if self.unsigned:
            return 422, {"error": {"code": "UNSIGNED", "travellers": list(self.unsigned)}}
        return 202, {"message": f"See job {self.new_id('J')} for progress"}

    def on_job(self, job):
        self.polls -= 1
        if self.polls >= 0:
            return {"status": "running"}
        return {"status": "done", "price": self.random.randint(101, 999)}

    def on_confirm(self, trip, price):
        return {"state": "confirmed"}

    @staticmethod
    def inputs(random, size):
        def traveller():
            seat = f"{random.randint(1, 29)}{random.choice('ABCD')}"
            return {"name": word(random), "seat": seat, "age": random.randint(2, 70)}

        plan = {"plan": random.choice(["basic", "gold", "max"])} if random.random() < 0.5 else {}
        return {"city": word(random), "travellers": several(random, size, traveller), **plan}

    @staticmethod
    def task(send, inputs):
        trip = send("open", city=inputs["city"])["headers"]["location"].rpartition("/")[2]
        for each in inputs["travellers"]:
            if not (added := send("add", trip=trip, **each))["ok"]:
                send("add", trip=trip, **{**each, "seat": added["response"]["error"]["free"][0]})
        if "plan" in inputs:
            send("insure", trip=trip, plan=inputs["plan"])
        while not (quoted := send("quote", trip=trip))["ok"]:
            for traveller in quoted["response"]["error"]["travellers"]:
                send("waive", trip=trip, traveller=traveller)
        job = quoted["response"]["message"].split()[2]
        while (state := send("job", job=job)["response"])["status"] != "done":
            pass
        send("confirm", trip=trip, price=state["price"])


class Picking(Shape):
    """Takes what is in stock, orders the rest, and goes on with the line's own list."""

    def on_open(self, site):
        self.lines = 0
        return {"id": self.random.randint(1, 9)}

    def on_line(self, pick, sku, quantity):
        if quantity > 20:
            return 409, {"detail": {"code": "short", "available": self.random.randint(1, 20)}}
        self.lines += 1
        return {"line": self.lines}

    def on_backorder(self, sku, quantity):
        return 201, {"id": self.new_id("back")}

    def on_tag(self, pick, line, tag):
        return {}

    def on_release(self, pick):
        return {"state": "released"}

    @staticmethod
    def inputs(random, size):
        def line():
            tags = [word(random) for _ in range(random.randint(0, 2))]
            return {"sku": word(random), "quantity": random.randint(1, 33), "tags": tags}

        return {"site": word(random), "lines": several(random, size, line)}

    @staticmethod
    def task(send, inputs):
        pick = send("open", site=inputs["site"])["response"]["id"]
        for each in inputs["lines"]:
            added = send("line", pick=pick, sku=each["sku"], quantity=each["quantity"])
            if not added["ok"]:
                available = added["response"]["detail"]["available"]
                added = send("line", pick=pick, sku=each["sku"], quantity=available)
                send("backorder", sku=each["sku"], quantity=each["quantity"] - available)
            for tag in each["tags"]:
                send("tag", pick=pick, line=added["response"]["line"], tag=tag)
        send("release", pick=pick)


class Helpdesk(Shape):
    """Takes the rows that two fields single out."""

    safe = frozenset({"tickets"})

    def on_tickets(self, queue):
        kinds = [("open", "high")] * self.random.randint(1, 3)
        kinds += [("open", "low"), ("closed", "high"), ("closed", "low")]
        self.random.shuffle(kinds)
        return [{"id": self.new_id("t"), "status": a, "priority": b} for a, b in kinds]

    def on_assign(self, ticket, agent):
        return {}

    @staticmethod
    def inputs(random, size):
        return {"queue": word(random), "agent": word(random)}

    @staticmethod
    def task(send, inputs):
        for row in send("tickets", queue=inputs["queue"])["response"]:
            if (row["status"], row["priority"]) == ("open", "high"):
                send("assign", ticket=row["id"], agent=inputs["agent"])


class Enrolment(Shape):
    """Finds a student or registers one, and looks each course up in the rows of all pages."""

    safe = frozenset({"student", "courses"})

    def on_student(self, email):
        if self.chance(0.5):
            return 404, {"detail": "No such student"}
        return {"id": self.random.randint(100, 999)}

    def on_register(self, email):
        return 201, {"id": self.random.randint(100, 999)}

    def on_courses(self, page):
        if page == 1:
            codes = self.random.sample(range(101, 109), 8)
            self.rows = [{"id": self.new_id("c"), "code": f"CS{code}"} for code in codes]
        return {"items": self.rows[page * 3 - 3 : page * 3], "hasMore": page < 3}

    def on_enrol(self, student, course):
        return 201, {}

    @staticmethod
    def inputs(random, size):
        codes = random.sample(range(101, 109), random.randint(1, size))
        return {"email": f"{word(random)}@u.test", "courses": [f"CS{code}" for code in codes]}

    @staticmethod
    def task(send, inputs):
        if not (found := send("student", email=inputs["email"]))["ok"]:
            found = send("register", email=inputs["email"])
        rows = [
            row for page in (1, 2, 3) for row in send("courses", page=page)["response"]["items"]
        ]
        ids = {row["code"]: row["id"] for row in rows}
        for code in inputs["courses"]:
            send("enrol", student=found["response"]["id"], course=ids[code])


class Gym(Shape):
    """Every id is a small number, so that values meet by chance."""

    safe = frozenset({"payment"})

    def on_basket(self, member):
        self.basket, self.polls = self.random.randint(1, 5), self.random.randint(0, 2)
        self.booking = self.basket * 2
        return 201, {"id": self.basket}

    def on_book(self, basket, course, places):
        if course % 4 == 0:
            return 409, {"error": "full", "alternative": course + self.random.randint(1, 3)}
        self.booking += 1
        return 201, {"id": self.booking, "course": course, "places": places}

    def on_checkout(self, basket):
        return 202, {"paymentId": self.random.randint(1, 6)}

    def on_payment(self, payment):
        self.polls -= 1
        return {"status": "pending" if self.polls >= 0 else "paid"}

    @staticmethod
    def inputs(random, size):
        def course():
            return {"id": random.randint(1, 12), "places": random.randint(1, 3)}

        return {"member": random.randint(1, 9), "courses": several(random, size, course)}

    @staticmethod
    def task(send, inputs):
        basket = send("basket", member=inputs["member"])["response"]["id"]
        for each in inputs["courses"]:
            same = {"basket": basket, "places": each["places"]}
            if not (booked := send("book", course=each["id"], **same))["ok"]:
                send("book", course=booked["response"]["alternative"], **same)
        payment = send("checkout", basket=basket)["response"]["paymentId"]
        while send("payment", payment=payment)["response"]["status"] != "paid":
            pass


class Fleet(Shape):
    """Polls for each item, and then makes a step for only some of them."""

    safe = frozenset({"progress"})

    def on_create(self, name):
        self.polls = self.random.randint(0, 2)
        return 202, {"job": self.new_id("job")}

    def on_progress(self, job):
        self.polls -= 1
        return {"done": False} if self.polls >= 0 else {"done": True, "server": self.new_id("s")}

    def on_expose(self, server):
        return {}

    def on_balance(self, servers):
        return 201, {}

    @staticmethod
    def inputs(random, size):
        def host():
            return {"name": word(random), "public": random.random() < 0.5}

        return {"hosts": several(random, size, host)}

    @staticmethod
    def task(send, inputs):
        servers = []
        for host in inputs["hosts"]:
            job = send("create", name=host["name"])["response"]["job"]
            while not (state := send("progress", job=job)["response"])["done"]:
                pass
            servers.append(state["server"])
            if host["public"]:
                send("expose", server=state["server"])
        send("balance", servers=servers)
