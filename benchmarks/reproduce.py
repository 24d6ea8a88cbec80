"""Run both papers' experiments, and write docs/papers.md with its pictures."""

import re
import warnings
from pathlib import Path

from common import ROOT, Data, main
from papers import clustering, figures, photos


def page(data: Data) -> None:
    def run(match: re.Match) -> str:
        print(match[0], flush=True)
        module = {"clustering": clustering, "figures": figures, "photos": photos}[match[1]]
        return getattr(module, match[2])(data)

    template = (Path(__file__).parent / "papers" / "page.md").read_text(encoding="utf-8")
    with warnings.catch_warnings(action="ignore"):  # The paper stops after 100 steps.
        text = re.sub(r"\{\{(\w+)\.(\w+)\}\}", run, template)
    (ROOT / "docs" / "papers.md").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(page)
