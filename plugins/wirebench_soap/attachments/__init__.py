"""MTOM and SOAP with Attachments."""
