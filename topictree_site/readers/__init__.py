"""Files in, records out. Nothing here needs Django; `sources.read_source` is the way in."""
