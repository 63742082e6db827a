"""Write docs/settings.md from the settings' own declarations: `python docs/settings.py`."""

import json
from pathlib import Path
from typing import get_args, get_origin

from secondguess.study_design.settings.section import Section
from secondguess.study_design.settings.study import Settings

PAGE = Path(__file__).with_suffix(".md")
INTRO = """# Settings

A study is a folder with a `study.toml`. Only `title`, `tests`, `arms` and `[data]` are required.
Paths are relative to the folder. An unknown key is an error that suggests the nearest one.
[Data and models](data.md) shows the keys in use.
"""


def nested(annotation):
    """The section that a field holds, if it holds one."""
    options = (annotation, *get_args(annotation))
    return next((t for t in options if isinstance(t, type) and issubclass(t, Section)), None)


def lines(section, path):
    yield f"\n## {path or 'At the top'}\n\n| Key | Default | Meaning |\n|---|---|---|"
    inner = []
    for key, field in section.model_fields.items():
        if held := nested(field.annotation):
            name = ".".join(filter(None, [path.strip("`[]"), key]))
            form = {dict: "`[{}.NAME]`", tuple: "`[[{}]]`"}.get(get_origin(field.annotation))
            inner.append((held, (form or "`[{}]`").format(name)))
            if not field.description:
                continue
        plain = isinstance(field.default, int | float | str) and len(str(field.default)) < 30
        default = f"`{json.dumps(field.default)}`" if plain and field.default != "" else ""
        yield f"| `{key}` | {default} | {field.description.replace('|', '&#124;')} |"
    for held, name in inner:
        yield from lines(held, name)


def page():
    return INTRO + "\n".join(lines(Settings, "")) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
