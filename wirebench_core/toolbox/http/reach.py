"""Keeps what a public server says from steering a request into the user's own network."""

from contextlib import suppress
from typing import TYPE_CHECKING

from wirebench_core.errors import RefusedError
from wirebench_core.toolbox.http.urls import Address

if TYPE_CHECKING:
    from ipaddress import IPv4Address, IPv6Address


class Reach:
    """Follows a chain of requests. Once one goes to a public address, all later ones must."""

    def __init__(self, *, went_public: bool) -> None:
        self.went_public = went_public

    def approach(self, address: Address, *, by_proxy: bool) -> None:
        """Before a connection. A proxy does not say where it connects, so the name is looked up."""
        if by_proxy or ip_of(address.host):
            self.arrive(address, *_looked_up(address.host))

    def arrive(self, address: Address, *ips: str) -> None:
        """With the address that was connected to, before the request is written."""
        if all(map(is_public, ips)):
            self.went_public = True
        elif self.went_public:
            raise RefusedError(
                "reference-refused",
                f"A public address leads to {address.origin}, which is on this machine or a "
                "private network. If you trust it, download the whole contract and import that.",
            )


def is_public(host: str) -> bool:
    return (ip := ip_of(host)) is not None and ip.is_global and not ip.is_multicast


def is_loopback(host: str) -> bool:
    if ip := ip_of(host):
        return ip.is_loopback or ip.is_unspecified
    return host.rstrip(".").rpartition(".")[2] == "localhost"


def ip_of(host: str) -> "IPv4Address | IPv6Address | None":
    """None for a name. An IPv6 address that stands for an IPv4 address gives that one."""
    import ipaddress

    with suppress(ValueError):
        ip = ipaddress.ip_address(host)
        if ip.version == 6 and ip in ipaddress.ip_network("64:ff9b::/96"):  # NAT64
            return ipaddress.IPv4Address(ip.packed[-4:])
        return getattr(ip, "ipv4_mapped", None) or getattr(ip, "sixtofour", None) or ip
    return None


def _looked_up(host: str) -> list[str]:
    """A name that only the proxy knows counts as public, unless it is an intranet's."""
    import socket

    if not (ip_of(host) or is_loopback(host)) and "." in host.rstrip("."):
        try:
            return [str(found[4][0]) for found in socket.getaddrinfo(host, None)]
        except OSError:
            return [host] if host.rstrip(".").endswith((".internal", ".local")) else []
    return [host]
