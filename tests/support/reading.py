"""Asking report about a recording that is only bytes."""

import json

from support.programs import report


def lines_of(view, data, *options):
    result = report(view, "-", "--format", "json", *options, input=data, binary=True)
    return [json.loads(line) for line in result.stdout.splitlines()]


def info_of(data):
    return lines_of("info", data)[0]


def totals_of(data):
    """Samples and period, for each event that has any."""
    return {event["name"]: (event["samples"], event["period"])
            for event in info_of(data)["events"] if event["samples"]}


def stacks_of(data, key="symbol"):
    """The frames of each sample, innermost first."""
    return [[frame[key] for frame in sample["stack"] if not frame["symbol"].startswith("[cut")]
            for sample in lines_of("script", data)]


def messages_of(data, status=0, view="info"):
    return report(view, "-", input=data, binary=True, status=status).stderr.decode()
