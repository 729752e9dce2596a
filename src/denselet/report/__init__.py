"""One self-contained HTML page about a training run, an evaluation or a table.

Each section is a list of plain `parts`, and only `page` knows HTML.
"""
