"""docs/models.md says what is true."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from coawilda.models.registry import MODEL_NAMES, model_class

MANUAL = (Path(__file__).parents[3] / "docs" / "models.md").read_text(encoding="utf-8")


def test_the_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    output = subprocess.run([sys.executable, "-c", example], capture_output=True, text=True, check=True).stdout
    alone, blended = map(float, re.findall(r"^(?:alone|in the blend) (.*)$", output, re.MULTILINE))
    assert 0 < alone < blended
    assert "'openers':" in output


@pytest.mark.parametrize("name", [name for name in MODEL_NAMES if name != "blend"])
def test_the_table_gives_every_default(name):
    rows = re.findall(r"^\| `([\w-]+)` \| [^|]+ \| (?:yes|no) \| (.+) \|$", MANUAL, re.MULTILINE)
    stated = {}
    for model, cell in rows:
        stated = stated if cell.startswith("the same") else {}
        stated |= {key: value.replace(",", "") for key, value in re.findall(r"`(\w+)` ([\w.,]*\w)", cell)}
        if model == name:
            break
    defaults = model_class(name).Params().model_dump()
    assert model == name
    assert stated == {key: str(value).lower().removesuffix(".0") for key, value in defaults.items()}
