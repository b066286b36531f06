"""The option `--as-curl`, and its result."""

from typing import TYPE_CHECKING, Annotated

from wirebench_core.model.shown import Entry
from wirebench_core.model.verb import Result, about

if TYPE_CHECKING:
    from wirebench_core.toolbox.http.curl import Curl

AsCurl = Annotated[
    bool, about("Print the request as a curl command. Sends nothing.", only="person")
]


class CurlCommand(Result, frozen=True, kw_only=True):
    command: str
    """For bash or zsh."""
    variables: list[str]
    """To set before it runs. Each stands for a credential."""
    notes: list[str] = []

    @classmethod
    def of(cls, curl: "Curl") -> "CurlCommand":
        return cls(command=curl.command(), variables=curl.variables(), notes=list(curl.notes))

    def render(self) -> str:
        """What is no command is a comment, so that a shell can take all of it."""
        unset = [f"Set {', '.join(self.variables)} first."] if self.variables else []
        return "\n".join([self.command, *(f"# {note}" for note in unset + self.notes)])


def curl_of_entry(entry: Entry) -> CurlCommand:
    """The request of a History entry."""
    from wirebench_core.sending.as_curl import of_entry

    return CurlCommand.of(of_entry(entry))
