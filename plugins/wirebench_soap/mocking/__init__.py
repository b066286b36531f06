"""The server's side of a WSDL, for `wirebench mock`."""

from wirebench_soap.mocking.service import SoapService

__all__ = ["SoapService"]
