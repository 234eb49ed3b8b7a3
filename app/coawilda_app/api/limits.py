"""How much one request may hold."""

BODY_BYTES = 32 * 2**20
HEAD_BYTES = 2**20  # the request line and headers
ROWS = 10_000
ID_LENGTH = 2_048  # room for a URL
TITLE_LENGTH = 10_000
TEXT_LENGTH = 1_000_000
TYPE_LENGTH = 100
CATEGORIES = 1_000
METADATA_BYTES = 64 * 2**10
METADATA_DEPTH = 32
LIST_LENGTH = 1_000
LISTED_IDS = 10_000  # in each of `exclude`, `candidates` and `recent_items`
DAYS_AHEAD = 7
POSITIONS_AHEAD = 10**9  # no replica is this far behind, but a Unix time is
ERROR_DETAILS = 50_000
