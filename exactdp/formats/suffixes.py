"""The endings of file names that say what a file holds."""

TABLES = (".csv", ".tsv", ".xlsx")
PROGRAMS = (".prism", ".pm", ".nm", ".sm", ".jani")
WRITTEN = (".json", ".drn")
READ = (".json", *TABLES, ".drn", ".tra", *PROGRAMS)
