"""Writes src/schema.ts from the service's OpenAPI document. Run `npm install` in this folder first.

openapi-typescript needs TypeScript 5 under the name `typescript`, so the compiler that checks the client has an alias.
"""

import json
import re
import subprocess
from pathlib import Path
from typing import Any

from coawilda_app.api.app import openapi_document

HERE = Path(__file__).parent
SCHEMA = HERE / "src" / "schema.ts"
_REQUESTS = ["RecommendBody", "SimilarBody", "TrendingBody", "InteractionRow"]
_ANSWERS = ["Recommendations", "ItemList", "Receipt", "ErrorAnswer"]


def generated_types() -> str:
    """TypeScript for the requests and answers that the client handles, and for all that they refer to."""
    document = openapi_document()
    used: dict[str, Any] = {}
    wanted = _REQUESTS + _ANSWERS
    while wanted:
        if (name := wanted.pop()) not in used:
            used[name] = document["components"]["schemas"][name]
            wanted += re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(used[name]))
    part = {"openapi": document["openapi"], "info": document["info"], "components": {"schemas": used}}
    options = ["--alphabetize", "--empty-objects-unknown", "--default-non-nullable=false"]
    command = ["node", HERE / "node_modules" / "openapi-typescript" / "bin" / "cli.js", *options]
    return subprocess.check_output(command, input=json.dumps(part), encoding="utf-8")


if __name__ == "__main__":
    SCHEMA.write_text(generated_types(), encoding="utf-8")
