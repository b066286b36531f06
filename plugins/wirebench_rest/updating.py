"""What `import --update` takes from a new OpenAPI document. The address and the secrets stay."""

from wirebench_core.model.containers import Merge, UpdateRules
from wirebench_core.model.contract import Contract
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_rest.files import origin_of

SECRET_VARIABLES = "secretVariables"
"""In a contract's parts and in its manifest: the variable of each security scheme."""
OWN_SERVERS = "ownServers"
"""In a contract's parts: the base URLs of the operations that have one of their own."""
_UNCONFIRMED = "unconfirmedServers"


class OpenApiUpdateRules(UpdateRules, frozen=True, kw_only=True):
    def manifest(self, old: Contract, new: Contract) -> JsonObject:
        """Hand down the secrets' variables, whose names depend on the title and the servers."""
        before = old.parts[SECRET_VARIABLES]
        is_unchanged = before.items() <= new.parts[SECRET_VARIABLES].items()
        return {} if is_unchanged else {SECRET_VARIABLES: before}

    def merge(self, current: JsonObject, old: Contract | None, new: Contract) -> Merge:
        merge = super().merge(current, old, new)
        # These lists only grow, since the address and the auth that are kept rely on their rows.
        for key in ("servers", "extraKeys", "optionalSecrets"):
            if merge.notes.pop(key, None):
                own = current.get(key) or []
                known = [*own, *(old.settings.get(key, []) if old else [])]
                identities = list(map(_identity, known))
                if added := [row for row in new.settings[key] if _identity(row) not in identities]:
                    merge.settings[key] = [*own, *added]
        waiting = current.get(_UNCONFIRMED) or []
        used = [current.get("baseUrl"), *(old.parts[OWN_SERVERS] if old else ())]
        declared = {origin_of(url) for url in new.parts[OWN_SERVERS] if "://" in url}
        for origin in sorted(declared - {*waiting, *map(origin_of, used)}):
            merge.settings.setdefault(_UNCONFIRMED, list(waiting)).append(origin)
            merge.notes[origin] = (
                f"The contract now serves some operations at {origin}. To send them there, with "
                f"this API's credentials, remove it from '{_UNCONFIRMED}' in api.yaml."
            )
        return merge


def _identity(row: Json) -> Json:
    """What makes two rows the same server, the same key or the same variable."""
    return row.get("url") or row.get("name") if isinstance(row, dict) else row
