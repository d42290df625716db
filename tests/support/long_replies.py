"""Long replies of a model in each shape of Markdown, for the tests and the benchmark of drawing."""

SHAPES = {
    "table": ("| Order | Item | Sum |\n|---|---|--:|\n", "| 1042 | An **espresso** machine, in steel | 749.00 |\n"),
    "list": ("", "1. Order 1042 has *shipped*, and is on its way\n   - with a note for the driver\n"),
    "paragraphs": ("", "Order 1042 has shipped :tada: See [its page](https://example.com/1042).\n\n"),
    "quote": ("", "> Order 1042 has shipped, and is on its way.\n"),
    "code": ("```python\n", "print(orders[1042].total)\n"),
    "one line": ("", "Order 1042 has `shipped` from C:\\orders\\_new, at 2*3*4 a box. "),
    "one word": ("", "0123456789"),
}
"""What each begins with, and what it then repeats."""


def reply_of(shape, size):
    start, repeated = SHAPES[shape]
    return start + repeated * (size // len(repeated))
