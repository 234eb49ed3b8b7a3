import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.programs import required

ROOT = Path(__file__).parent.parent
README = (ROOT / "README.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)


def test_the_curl_lines_give_a_personal_list(service):
    required("curl")
    lines = [line for block in blocks("sh") for line in block.splitlines() if line.startswith("curl")]
    assert len(lines) == 3
    for line in lines:
        command = line.replace("localhost:8000", f"127.0.0.1:{service.port}") + " --fail --silent --noproxy '*'"
        answer = json.loads(subprocess.check_output(command, shell=True))
    assert answer["personalized"]
    assert [item["item_id"] for item in answer["items"]] == ["pot", "bike"]


def test_the_library_example_prints_what_it_says(tmp_path):
    (example,) = blocks("python")
    printed = subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path, text=True)
    assert printed.splitlines() == re.findall(r"print\(.*  # (.*)", example)


def test_its_make_targets_exist():
    targets = re.findall(r"^make (\w+)", README, re.MULTILINE)
    assert {"serve", "test"} <= set(targets)
    subprocess.run([required("make"), "--dry-run", *targets], cwd=ROOT, check=True, capture_output=True)


@pytest.mark.parametrize("page", sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]), ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
