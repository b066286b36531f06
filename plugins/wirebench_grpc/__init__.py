"""The grpc plugin."""
