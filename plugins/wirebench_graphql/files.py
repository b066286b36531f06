"""The keys of `api.yaml` and of a saved request, for the `graphql` kind."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from wirebench_core.model.files import ContainerFile, RequestFile, Row, Transport
from wirebench_core.toolbox.jsontext import JsonObject

if TYPE_CHECKING:
    from wirebench_core.model.send import Send

KIND = "graphql"
SUFFIXES = (".graphql", ".graphqls", ".gql")
NO_SUBSCRIPTIONS = "Subscriptions are not supported. Use a query, or a WebSocket request."


class GraphqlApiFile(ContainerFile, frozen=True, kw_only=True):
    url: str = ""

    def addresses(self, endpoint: str | None) -> list[str]:
        return [endpoint or self.url]


class GraphqlRequestFile(RequestFile, frozen=True, kw_only=True):
    document: str
    """The name of a GraphQL file beside this one."""
    operation: str = ""
    """All that the document may do: one field, as `query.book`, or any `query` or `mutation`.

    Without it, the request counts as a write. The `schema` assertion needs a field.
    """
    variables: str | None = None
    """JSON text, or the name of a file beside this one that holds it."""
    operation_name: str | None = None
    """Which of the document's operations to run, if it has several."""
    check: bool = True
    """False sends a document or variables that break the schema."""
    headers: tuple[Row, ...] = ()
    settings: Transport = Transport()

    def __post_init__(self) -> None:
        if self.operation.startswith("subscription"):
            raise ValueError(NO_SUBSCRIPTIONS)
        if self.operation and self.operation.partition(".")[0] not in ("query", "mutation"):
            raise ValueError("`operation` is query, mutation, or a field such as query.book")

    @property
    def transport(self) -> Transport:
        return self.settings

    @property
    def safe(self) -> bool:
        """A send refuses a document that does more than `operation` says."""
        return self.operation.partition(".")[0] == "query"

    @property
    def operation_key(self) -> str | None:
        return self.operation if "." in self.operation else None

    def keeps_to_operation(self, *, body_is_replaced: bool) -> bool:
        return self.operation_key is not None and not body_is_replaced

    @property
    def listing(self) -> JsonObject:
        return {"operationType": self.operation.partition(".")[0]} if self.operation else {}

    def consults(self, send: "Send[GraphqlRequestFile, GraphqlApiFile]") -> Iterable[object]:
        from wirebench_graphql.envelope import variables_file

        names = filter(None, (self.document, variables_file(self.variables)))
        url = send.endpoint or send.request.container.spec.url
        return (send.request.auth, url, *map(send.sibling, names))

    def body_file(self, slug: str) -> str | None:
        return self.document
