"""The home page: people, tables and studies, with no terminal."""
