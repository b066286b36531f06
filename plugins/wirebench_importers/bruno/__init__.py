"""Bruno collections: folders of `.bru` files, and OpenCollection YAML."""
