"""The folder `webhooks`: the requests that a service gets from others, which a test plays."""

from msgspec import field
from msgspec.structs import replace

from wirebench_core.model.containers import Layout
from wirebench_core.model.files import FolderFile, RequestFile, SingleContainer
from wirebench_rest.files import ApiFile, RestRequestFile
from wirebench_rest.signing import Signing


class WebhooksFile(ApiFile, frozen=True, kw_only=True):
    """`webhooks/webhooks.yaml`."""

    name: str = "Webhooks"
    base_url: str = field(name="target", default="")


class WebhookFolderFile(FolderFile, frozen=True, kw_only=True):
    signing: Signing | None = None

    def hand_down(self, request: RequestFile) -> RequestFile:
        if isinstance(request, RestRequestFile) and request.signing is None:
            return replace(request, signing=self.signing)
        return request


WEBHOOKS = SingleContainer("webhooks", WebhooksFile, Layout(folder_file=WebhookFolderFile))
