"""Files that once broke a reader: the name, the content, and a part of any refusal."""


def _nested(depth):
    return "[" * depth + "]" * depth


FINDINGS = {
    "a line separator in a comment's heading": (
        "back-1 - A.md",
        "---\nid: A-1\ntitle: A\n---\n## Comments\n\nauthor: a\u2028b\n---\nWhy?\n---\n",
        None,
    ),
    "a number for the labels of a claim": (
        "tasks.json",
        '{"tasks": [{"title": "A", "claim_labels": 0}]}',
        None,
    ),
    "more nesting than JSON's parser takes": (
        "tasks.json",
        f'{{"tasks": {_nested(2000)}}}',
        "nested too deeply",
    ),
    "nesting that only the parser takes": (
        "issues.jsonl",
        f'{{"title": "A", "x": {_nested(600)}}}',
        "nested too deeply",
    ),
    "nesting inside a cell": ("tasks.csv", f"title,tags\nA,{_nested(600)}\n", None),
    "nesting in TOML": ("taskloom.toml", f"a = {_nested(600)}", "nested too deeply"),
    "more digits than Python converts": ("taskloom.toml", f"a = {'9' * 5000}", "not valid TOML"),
}
