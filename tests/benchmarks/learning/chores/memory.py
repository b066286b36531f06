"""What the SOAP services that keep their data in one dictionary share."""

import copy


class InMemory:
    token = None

    def fill(self, **data):
        self.data.clear()
        self.data |= data

    def state(self):
        return copy.deepcopy(self.data)


def items(reply, operation, name):
    """The elements of an array, which may be empty."""
    return ((reply.body or {}).get(f"{operation}Result") or {}).get(name) or []
