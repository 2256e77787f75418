"""Every limit that a caller can meet."""

from typing import Final

KIB: Final = 1024
MIB: Final = 1024 * KIB

ID_CHARACTERS: Final = 100
NAME_CHARACTERS: Final = 64
REQUEST_ID_CHARACTERS: Final = 200
TITLE_CHARACTERS: Final = 500
TAG_CHARACTERS: Final = 100
TEXT_BYTES: Final = 256 * KIB
LIST_ITEMS: Final = 1_000
CLAIM_LABELS: Final = 10
METADATA_DEPTH: Final = 32

MESSAGE_REQUESTS: Final = 1_000
MESSAGE_BYTES: Final = 8 * MIB
#: Of one workspace, that the writer has yet to begin.
WAITING_MESSAGES: Final = 50_000
# What the bundled NATS server carries. A reply repeats the request's text and adds to it.
TRANSPORT_BYTES: Final = 32 * MIB
#: A request's address and headers.
HTTP_HEAD_BYTES: Final = 128 * KIB
#: One file.
IMPORT_BYTES: Final = 256 * MIB
CONFIG_BYTES: Final = 64 * KIB
#: The names, texts, numbers, lists and mappings in a plan's file.
PLAN_VALUES: Final = 500_000

#: In one `task.create_many` or `task.complete_many`.
BULK_TASKS: Final = 1_000
PROJECT_TASKS: Final = 10_000
PROJECT_DEPTH: Final = 8
TASK_DEPENDENCIES: Final = 1_000
#: How many of its projects' unmet dependencies a task lists in `blocked_by`.
INHERITED_WAITS: Final = 20

PAGE_ITEMS: Final = 1_000
PAGE_BYTES: Final = 4 * MIB
#: Among more tasks than this, a search or a mix of filters may stop counting at a full page.
COUNTED_TASKS: Final = 5_000
BRIEF_BYTES: Final = 32 * KIB
CARDS: Final = 50_000
FLOW_PERIOD_MINUTES: Final = 7 * 24 * 60
QUERY_SECONDS: Final = 10

WAIT_SECONDS: Final = 300
WAITING_CLAIMS: Final = 10_000
#: Of the messages that wait for a claim in them, with their other replies.
WAITING_CLAIM_BYTES: Final = 32 * MIB
LEASE_SECONDS: Final = 24 * 60 * 60
LEASE_EXPIRIES: Final = 3
TIMEOUT_MINUTES: Final = 366 * 24 * 60
RETRIES: Final = 100
RECEIPT_HOURS: Final = 24
DEAD_LETTERS: Final = 100
DEAD_LETTER_BYTES: Final = TEXT_BYTES

AGENT_SESSIONS: Final = 1_000
SESSION_TOKENS: Final = 2**48
SESSION_DOLLARS: Final = 10**9
LAUNCH_TRIES: Final = 3
FAILED_CHECKS: Final = 3
CHECK_OUTPUT_CHARACTERS: Final = 8_000
REMARK_CHARACTERS: Final = 2_000
PERMISSIONS_ASKED: Final = 20
PERMISSION_SECONDS: Final = 10 * 60
TRANSCRIPT_BYTES: Final = 8 * MIB
DISPATCHER_SILENCE_SECONDS: Final = 45
