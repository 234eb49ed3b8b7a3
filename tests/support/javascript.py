"""What the tests of the JavaScript client share."""

from pathlib import Path

from coawilda_app.client import sign_token
from tests.support.service import Service

CLIENT = Path(__file__).parents[2] / "clients" / "js"
KEY = "write-key"
SECRET = "s" * 32
ITEM_IDS = ["..", "a/b?c", '<b>"é"</b>', *(f"item-{number}" for number in range(27))]


class Shop(Service):
    """A service that takes tokens, and has some items."""

    def __init__(self, **env):
        super().__init__(env={"COAWILDA_WRITE_KEY": KEY, "COAWILDA_TOKEN_SECRET": SECRET} | env)
        self.http.headers["X-API-Key"] = KEY

    def __enter__(self):
        super().__enter__()
        self.http.post("/items", json=[{"item_id": item_id, "title": "Tea"} for item_id in ITEM_IDS]).raise_for_status()
        return self

    def token(self, user_id):
        return sign_token(SECRET, user_id)

    def export(self, user_id):
        answer = self.http.get("/user", params={"user_id": user_id})
        return {} if answer.status_code == 404 else answer.raise_for_status().json()

    def history(self, user_id):
        """The type and item of each stored interaction, but for impressions."""
        rows = self.export(user_id).get("interactions", [])
        return [(row["type"], row["item_id"]) for row in rows if row["type"] != "impression"]

    def exposure(self, user_id):
        """How often each item was shown."""
        return {row["item_id"]: row["times_shown"] for row in self.export(user_id).get("exposure", [])}
