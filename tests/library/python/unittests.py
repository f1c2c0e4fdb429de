# SPDX-License-Identifier: MIT
"""Runs the py_*.py here and prints TAP. Arguments select cases by words in their names.

pytest would take longer to start, under emulation, than these take to run.
"""

import sys
import unittest
from pathlib import Path


def cases(suite):
    for item in suite:
        yield from cases(item) if isinstance(item, unittest.TestSuite) else [item]


def main(words):
    found = unittest.TestLoader().discover(str(Path(__file__).parent), "py_*.py")
    chosen = [case for case in cases(found) if any(word in case.id() for word in words or [""])]
    print(f"1..{len(chosen)}", flush=True)
    failed = False
    for number, case in enumerate(chosen, 1):
        result = unittest.TestResult()
        case.run(result)
        for _, text in result.errors + result.failures:
            print("#", text.replace("\n", "\n# "))
        failed |= not result.wasSuccessful()
        print("ok" if result.wasSuccessful() else "not ok", number,
              case.id() + " # SKIP" * bool(result.skipped), flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
