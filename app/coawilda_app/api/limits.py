"""How much one request may hold."""

BODY_BYTES = 32 * 2**20  # after unpacking
HEAD_BYTES = 2**20  # the request line and headers
QUERY_FIELDS = 20_000
ROWS = 10_000
ID_LENGTH = 2_048  # room for a URL
TITLE_LENGTH = 10_000
TEXT_LENGTH = 1_000_000
TYPE_LENGTH = 100
CATEGORIES = 1_000
METADATA_BYTES = 64 * 2**10
METADATA_DEPTH = 32
CONTEXT_KEYS = 32
CONTEXT_LENGTH = 256  # of each key and each value
MONEY = 1e15
LIST_LENGTH = 1_000  # also of an impression's `item_ids`
LISTED_IDS = 10_000  # in each of `exclude`, `candidates` and `recent_items`
BATCH_USERS = 1_000
BATCH_ANSWER_BYTES = 16 * 2**20
PAGE_LENGTH = 10_000  # of the catalogue or of the users
PAGE_BYTES = 4 * 2**20  # past this, a page of the catalogue ends early
SEARCH_WORDS = 32
POSITIONS_AHEAD = 10**9  # no replica is this far behind, but a Unix time is
ERROR_DETAILS = 50_000

SEGMENT_BODY_BYTES = 2**20  # twice Segment's own limit

TOKEN_BODY_BYTES = 64 * 2**10  # the most that a browser sends while a page closes
TOKEN_LIST_LENGTH = 100
