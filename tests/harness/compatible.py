"""Exits 0 if a script written for the first transcript works on the second.

A later release may add JSON keys, checks, variables, metrics, labels of _info metrics, fields of the list,
trailing columns where every field is shown, and lines of a failed report. All else must be equal.
"""

import csv
import json
import re
import sys


def runs(path):
    with open(path, newline="", encoding="utf-8") as file:
        found = re.findall(r"^\$ cuprobe ?(.*?)\n(.*?)^\? (.*?)\n", file.read(), re.M | re.S)
    return [(flags, text.split("\n"), status.strip()) for flags, text, status in found]


def json_extends(old, new):
    if isinstance(old, dict) and isinstance(new, dict):
        # The wording of a failure is for people.
        prose = ("message", "fix", "evidence", "notes", "meaning", "errors")
        if "checks" in old and not in_order(old["checks"], new.get("checks", []), json_extends):
            return False
        skipped = (*prose, "checks")
        return all(key in new and (key in skipped or json_extends(old[key], new[key])) for key in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(json_extends, old, new))
    return type(old) is type(new) and old == new


def in_order(old, new, matches=str.__eq__):
    rest = iter(new)
    return all(any(matches(line, other) for other in rest) for line in old)


def sample_extends(old, new):
    if old.startswith("# HELP "):
        return old.split()[:3] == new.split()[:3]
    return old == new or ("_info{" in old and new.startswith(old[: -len("} 1")] + ","))


def variable_matches(old, new):
    return old == new or old.split("=")[0] == new.split("=")[0] == "CUPROBE_ERROR_MESSAGE"


def without_prose(lines):
    rows = list(csv.reader(lines))
    prose = [at for at, name in enumerate(rows[0]) if name in ("message", "fix", "meaning")]
    return [",".join(str(bool(cell)) if at in prose else cell for at, cell in enumerate(row)) for row in rows]


def compatible(flags, old, new):
    words = flags.split()
    if "--list" in words:
        new = new[: len(old) - 1] + [""]
    if "--json" in words:
        return json_extends(*([json.loads(line) for line in side if line] for side in (old, new)))
    if "csv" in words and ("--can-run" in words or "--list" in words):
        old, new = without_prose(old), without_prose(new)
    if "csv" in words and "-a" not in words and "-s" not in words:
        old, new = list(csv.reader(old)), list(csv.reader(new))
        return len(old) == len(new) and all(a == b[: len(a)] for a, b in zip(old, new))
    if "env" in words:
        return in_order(old, new, variable_matches)
    if "prometheus" in words:
        return in_order(old, new, sample_extends)
    return in_order(old, new) if "Result = FAIL" in old else old == new


def main():
    before, after = runs(sys.argv[1]), runs(sys.argv[2])
    if not before or len(before) != len(after):
        sys.exit("the transcripts do not hold the same commands")
    broken = [
        f"cuprobe {flags}: status '{status}' is now '{new_status}'\n" + "\n".join(new[:5])
        for (flags, old, status), (_, new, new_status) in zip(before, after)
        if status != new_status or not compatible(flags, old, new)
    ]
    sys.exit("\n".join(broken) or None)


main()
