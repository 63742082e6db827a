"""`study.toml`, one module a section. Each setting is declared once, with default and help."""
