"""How each tool is told to run a folder, and how its report is read.

A test is `(request, name, passed, message)`. An address with no value gets one, so that it is sent.
"""

import json
import re

REPORT = "report.json"
HOST = "service.test"
_VARIABLE = r"\{\{([^{}]+)\}\}"
_ADDRESS = rf"(?:{_VARIABLE}://|(https?://))?{_VARIABLE}(?:(:?){_VARIABLE})?"


def _addresses(start, text, known):
    values = {}
    for scheme, fixed, host, colon, port in re.findall(start + _ADDRESS, text):
        address = HOST if scheme or fixed or colon else f"http://{HOST}"
        values |= {scheme: "http", host: address, port: "8080" if colon else "/api"}
    names = sorted(values.keys() - known - {""})
    return [word for name in names for word in ("--env-var", f"{name}={values[name]}")]


def _is_usable(value):
    """Not blank, and no address with a `{gap}` for its reader to fill."""
    return value and not re.search(r"\.\{\w+\}\.", str(value))


class Newman:
    export = ("-r", "json", "--reporter-json-export", REPORT)

    @staticmethod
    def arguments(folder):
        """Those after `run`, which are the same for both tools."""
        files = {
            p.name: json.loads(p.read_text("utf-8-sig")) for p in sorted(folder.glob("*.json"))
        }
        environments = [name for name, each in files.items() if "values" in each][:1]
        data = [path.name for path in sorted(folder.glob("*.csv"))]
        data += [name for name, each in files.items() if isinstance(each, list)]
        name = next(name for name, each in files.items() if "item" in each or "requests" in each)
        rows = [row for each in environments for row in files[each]["values"]]
        known = {
            row.get("key")
            for row in rows + files[name].get("variable", [])
            if _is_usable(row.get("value"))
        }
        return [
            name,
            *(word for each in environments for word in ("-e", each)),
            *(word for each in data[:1] for word in ("-d", each)),
            *_addresses(r'"(?:raw|url)": "', json.dumps(files[name]), known),
        ]

    @staticmethod
    def tests(report):
        # It repeats all the tests of a request in each execution that has the same cursor.
        executions = {each["cursor"]["ref"]: each for each in report["run"]["executions"]}
        return [
            (each["item"]["name"], test["assertion"], not error, error.get("message"))
            for each in executions.values()
            for test in each.get("assertions", ())
            if not test["skipped"]
            for error in [test.get("error", {})]
        ]


class Bruno:
    export = ("-r", "--reporter-json", REPORT)

    @staticmethod
    def arguments(folder):
        found = sorted(folder.glob("environments/*"), key=lambda p: p.stem.lower() != "local")[:1]
        settings = "".join(path.read_text() for path in found)
        known = set(re.findall(r"(?m)^\s*(?:- name: (\S+)$|(\S+): \S)", settings))
        text = "".join(p.read_text() for p in folder.rglob("*") if p.suffix in (".bru", ".yml"))
        return [
            ".",
            *(word for each in found for word in ("--env", each.stem)),
            *_addresses("url: [\"']?", text, {name for pair in known for name in pair}),
        ]

    @staticmethod
    def tests(report):
        kinds = ("preRequestTest", "postResponseTest", "assertion", "test")
        return [
            (
                each["name"],
                test.get("description") or f"{test['lhsExpr']}: {test['rhsExpr']}".strip(),
                test["status"] == "pass",
                test.get("error"),
            )
            for each in (report[0] if isinstance(report, list) else report)["results"]
            for kind in kinds
            for test in each.get(f"{kind}Results") or ()
            if not test.get("isScriptError")
        ]


class Wirebench:
    export = ("--reporter", f"json={REPORT}")

    @staticmethod
    def tests(report):
        return [
            (row["name"], test["label"], test["outcome"] == "passed", test.get("message"))
            for row in report["requests"]
            for test in row["assertions"]
        ]
