RELEASE = "0.1.0"  # as in pyproject.toml and CHANGELOG.md
