documents:
- bytes: 1474
  file: fines.wsdl
  kind: wsdl
  location: http://127.0.0.1:42399/fines.wsdl
  namespace: urn:fines
  sha256: 9153b142c00f2e1af0be18fcc9df92e60bd18ecf4cab12f8cd9b8f803d49fb9e
fetchedAt: "2027-01-02T15:51:51.107Z"
formatVersion: 1
rootLocation: http://127.0.0.1:42399/fines.wsdl
