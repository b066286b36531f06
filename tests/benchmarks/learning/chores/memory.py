"""What the SOAP services that keep their data in one dictionary share."""

import copy

import spyne


class InMemory:
    token = None

    def fill(self, **data):
        self.data.clear()
        self.data |= data

    def found(self, table, key):
        if key not in self.data[table]:
            raise spyne.Fault("Client.NotFound", f"Not found: {key}")
        return self.data[table][key]

    def state(self):
        return copy.deepcopy(self.data)


def items(reply, operation, name):
    """The elements of an array, which may be empty."""
    return ((reply.body or {}).get(f"{operation}Result") or {}).get(name) or []
