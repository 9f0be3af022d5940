"""The published algorithm (Ai and He, 2026), with a threshold that holds for any text."""
