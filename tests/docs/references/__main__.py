from tests.docs.references import pages

for path, text in pages().items():
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
