"""GitHub needs a backslash before a bar in a table's code, and MkDocs would print it."""

import re


def on_page_markdown(markdown, **_):
    def unescaped(row):
        return re.sub(r"`[^`]*`", lambda code: code[0].replace(r"\|", "|"), row[0])

    return re.sub(r"(?m)^\|.*", unescaped, markdown)
