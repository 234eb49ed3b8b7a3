"""The service for an ASGI server of your own, such as `hypercorn coawilda_app.api.asgi:app`."""

from coawilda_app.api.app import create_app
from coawilda_app.engine import Engine
from coawilda_app.settings import load_settings

_settings = load_settings()
app = create_app(_settings, Engine(_settings))
