"""Prints the totals of JUnit files, and fails if any test did.

    totals.py STATUS FILE...

A STATUS other than 0 says that something failed, perhaps before it could write its file.
"""

import sys
from collections import Counter
from xml.etree import ElementTree


def outcome(case):
    tags = {child.tag for child in case}
    return "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"


counts = Counter(outcome(case) for file in sys.argv[2:] for case in ElementTree.parse(file).iter("testcase"))
failed = max(counts["failed"], sys.argv[1] != "0")
print(f"{counts['passed']} passed, {failed:d} failed, {counts['skipped']} skipped")
sys.exit(failed > 0)
