import os
import runpy
import subprocess

import pytest

from tests.support.javascript import CLIENT
from tests.support.programs import required

USE = """
import { Coawilda, type Schemas } from "coawilda";

const client = new Coawilda({ url: "/coawilda", userId: "ada", token: async () => "token" });
const list = await client.recommend({ n: 3, metadata: true, filter: { price: { $lte: 20 } } });
const first: Schemas["ListedItem"] = list.items[0];
client.watch(await client.similar(first.item_id), document.body);
client.track({ item_id: first.item_id, recommendation_id: list.recommendation_id });
// @ts-expect-error
client.trending({ count: 3 });
// @ts-expect-error
first.score.toUpperCase();
"""


@pytest.fixture(autouse=True)
def _needs_the_tools():
    required("node")
    if not (CLIENT / "node_modules").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run `npm install --prefix clients/js` first")


def test_the_types_are_those_of_the_api():
    script = runpy.run_path(str(CLIENT / "generate_types.py"))
    is_current = script["SCHEMA"].read_text(encoding="utf-8") == script["generated_types"]()
    assert is_current, "the API has changed: run `python clients/js/generate_types.py`"


def test_the_package_passes_its_own_type_check_and_types_a_program_that_installs_it(tmp_path):
    def run(*command):
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr

    (tmp_path / "package.json").write_text('{"type": "module"}')
    (tmp_path / "use.ts").write_text(USE)
    run(required("npm"), "pack", "--offline", CLIENT)
    run(required("npm"), "install", "--offline", *tmp_path.glob("*.tgz"))
    run("node", CLIENT / "node_modules/typescript-7/bin/tsc", "--strict", "--noEmit", "--module", "nodenext", "use.ts")
    run("node", "--input-type=module", "--eval", "import { Coawilda } from 'coawilda'")
