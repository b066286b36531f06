"""WS-Security and WS-Addressing: the headers that are added to an envelope, and checked."""
