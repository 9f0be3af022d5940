"""The map from tokens to clusters: its files, its builder, and how it reads a text."""
