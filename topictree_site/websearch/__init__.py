"""Search results as a topological tree: those of a web search service, and those of the site's own search."""
