"""What every send of one project shares."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import Struct

from wirebench_core.contracts.catalog import Catalog
from wirebench_core.model.gates import Gates
from wirebench_core.plugins import Plugins
from wirebench_core.project.layout import Environment
from wirebench_core.project.project import Project
from wirebench_core.redaction import Redactor
from wirebench_core.sending.options import Sending
from wirebench_core.sending.placeholders import Scopes
from wirebench_core.sending.secret_sources import SecretSources
from wirebench_core.toolbox.cache import Cache
from wirebench_core.toolbox.http import Client

if TYPE_CHECKING:
    from wirebench_core.workbench import Workbench


class SendContext(Struct, frozen=True):
    project: Project
    catalog: Catalog
    plugins: Plugins
    gates: Gates
    redactor: Redactor
    client: Client
    cache: Cache
    side_bench: "Callable[[], Workbench]"

    def scopes(self, environment: Environment | None, sending: Sending) -> Scopes:
        properties = environment.spec.enabled_properties if environment else {}
        workspace, trust = self.project.workspace.spec, self.gates.secret_sources
        return Scopes(
            {**properties, **sending.variables} if sending.variables else properties,
            self.project.spec.enabled_properties,
            workspace.enabled_properties,
            sending.data,
            sending.sequence,
            self.gates.allow_env,
            self.plugins.generated_value,
            SecretSources(workspace.secret_sources, trust, self.plugins, self.cache),
            environment.name if environment else None,
        )
