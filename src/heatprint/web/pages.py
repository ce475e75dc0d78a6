"""Filling in the templates."""

from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined


class Pages:
    def __init__(self, root: str) -> None:
        self.root = root
        self._templates = Environment(
            loader=PackageLoader("heatprint.web"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )

    def show(self, template: str, status: int = 200, **values: Any) -> HTMLResponse:
        return HTMLResponse(self._templates.get_template(template).render(root=self.root, **values), status)
