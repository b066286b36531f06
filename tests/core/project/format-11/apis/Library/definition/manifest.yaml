declaredVersion: "3.0.3"
documents:
- bytes: 1108
  file: library.yaml
  location: http://127.0.0.1:42399/library.yaml
  sha256: 03668e717f054224437d668af0517112a9f565b687697473d39979f954158331
fetchedAt: "2027-01-02T15:51:50.641Z"
formatVersion: 1
rootLocation: http://127.0.0.1:42399/library.yaml
