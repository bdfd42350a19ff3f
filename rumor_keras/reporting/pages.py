"""Self-contained HTML pages. Every value is escaped, and a page may load and run nothing."""

from pathlib import Path
from typing import Any

import jinja2

from rumor_keras.utils.storage import atomic


def write_page(path: Path, template: str, **values: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rumor_keras.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with atomic(path) as partial:
        environment.get_template(template).stream(**values).dump(str(partial), "utf-8")
