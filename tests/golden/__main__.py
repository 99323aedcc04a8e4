"""Records the hashes again, after a change that is meant to alter labels: `make golden`."""

import json

from golden.cases import CASES, HASH_PATH

HASH_PATH.write_text(json.dumps({case.name: case.compute_hash(threads=1) for case in CASES}, indent=2) + "\n")
