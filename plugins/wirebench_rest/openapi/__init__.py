"""The compiler: Swagger 2.0 and OpenAPI 3 documents in, a `Contract` out."""
