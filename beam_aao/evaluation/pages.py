"""Self-contained HTML pages."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined


def write_page(template_name: str, path: Path, **values: object) -> None:
    """Render the template with every value escaped."""
    environment = Environment(loader=PackageLoader("beam_aao.evaluation"), autoescape=True, undefined=StrictUndefined)
    path.write_text(environment.get_template(template_name).render(values), encoding="utf-8", errors="replace")
