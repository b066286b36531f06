"""What `import --update` takes from a new WSDL. No endpoint of the project changes its address."""

from wirebench_core.model.containers import Merge, UpdateRules
from wirebench_core.model.contract import Contract
from wirebench_core.toolbox.jsontext import JsonObject


class WsdlUpdateRules(UpdateRules, frozen=True, kw_only=True):
    follows: tuple[str, ...] = ("definitionUrl", "targetNamespace", "wsa")

    def merge(self, current: JsonObject, old: Contract | None, new: Contract) -> Merge:
        """A new port becomes an endpoint only on a server that the project already sends to."""
        merge = super().merge(current, old, new)
        if merge.notes.pop("endpoints", None) is None:
            return merge
        own = current.get("endpoints") or []
        urls = {endpoint.get("id"): endpoint["url"] for endpoint in own}
        servers = {_server(endpoint["url"]) for endpoint in own}
        old_ports = old.settings["endpoints"] if old else []
        added = []
        for port in new.settings["endpoints"]:
            if port in old_ports or urls.get(port["id"]) == port["url"]:
                continue
            if port["id"] not in urls and _server(port["url"]) in servers:
                added.append(port)
                outcome = "It was added to 'endpoints'."
            else:
                outcome = "The project keeps its own 'endpoints'; edit them to follow the contract."
            merge.notes[port["id"]] = (
                f"The contract's port {port['name']} is now at {port['url']}. {outcome}"
            )
        if added:
            merge.settings["endpoints"] = [*own, *added]
        return merge


def _server(url: object) -> tuple[str, ...]:
    """The scheme, host and port. A hand-written address need not be a URL that parses."""
    return tuple(str(url).split("/")[:3])
