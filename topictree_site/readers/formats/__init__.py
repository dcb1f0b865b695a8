"""One module a format. Each has `read(path) -> Parsed` and is imported when first needed."""
