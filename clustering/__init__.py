"""Resources in, labelled topic tree out. Start at `clustering.builder.build_tree`."""
