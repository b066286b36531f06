"""The namespaces that the whole plugin uses."""

XSD = "http://www.w3.org/2001/XMLSchema"
XSD_DRAFTS = ("http://www.w3.org/1999/XMLSchema", "http://www.w3.org/2000/10/XMLSchema")
XSI = "http://www.w3.org/2001/XMLSchema-instance"
WSDL = "http://schemas.xmlsoap.org/wsdl/"
ENVELOPE_11 = "http://schemas.xmlsoap.org/soap/envelope/"
ENVELOPE_12 = "http://www.w3.org/2003/05/soap-envelope"
ENCODING_11 = "http://schemas.xmlsoap.org/soap/encoding/"
ENCODING_12 = "http://www.w3.org/2003/05/soap-encoding"
APACHE = "http://xml.apache.org/xml-soap"
XOP = "http://www.w3.org/2004/08/xop/include"
ENCODINGS = (ENCODING_11, ENCODING_12)

XOP_INCLUDE = f"{{{XOP}}}Include"
XSI_NIL = f"{{{XSI}}}nil"
XSI_TYPE = f"{{{XSI}}}type"
