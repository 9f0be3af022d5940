"""Tables and charts, for the page and as self-contained HTML."""
