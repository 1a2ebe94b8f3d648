"""Results as tables, JSON, Markdown, LaTeX and pictures."""
