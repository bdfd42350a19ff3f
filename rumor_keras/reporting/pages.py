"""Self-contained HTML pages. Every value is escaped, and a page may load and run nothing."""

from pathlib import Path
from typing import Any

import jinja2

from rumor_keras.utils.storage import write_text


def write_page(path: Path, template: str, **values: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rumor_keras.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    write_text(path, environment.get_template(template).render(**values))
