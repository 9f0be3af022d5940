"""Text as users bring it: bytes, tables, spellings and sentences."""
