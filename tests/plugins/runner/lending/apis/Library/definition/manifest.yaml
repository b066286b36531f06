declaredVersion: 3.0.3
documents:
  - bytes: 592
    file: openapi.yaml
    location: file:///home/ada/library/openapi.yaml
    sha256: 454be6eb70ce8cdeb3be46c731ebd2779d9d2a2398e8df8b87b16688298f5444
fetchedAt: '2026-09-14T08:12:45.120Z'
formatVersion: 1
rootLocation: file:///home/ada/library/openapi.yaml
