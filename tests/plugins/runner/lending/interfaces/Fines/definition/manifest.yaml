documents:
  - bytes: 1215
    file: fines.wsdl
    kind: wsdl
    location: file:///home/ada/library/fines.wsdl
    namespace: urn:library:fines
    sha256: d1039b829d3371dc1392ede89addb29b2087d822655b877f206f7ebc9b8c06ef
  - bytes: 683
    file: fines.xsd
    importedBy: file:///home/ada/library/fines.wsdl
    kind: xsd
    location: file:///home/ada/library/fines.xsd
    namespace: urn:library:fines
    sha256: 3f60401b48efb8351044db544cb5406b33394ebff1c716ab4feabae447186ee9
fetchedAt: '2026-09-14T08:12:45.120Z'
formatVersion: 1
rootLocation: file:///home/ada/library/fines.wsdl
