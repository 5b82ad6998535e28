"""When the synthesized alarms would have fired, given the metrics of a simulated stack."""

import json
import operator
from collections import defaultdict
from itertools import takewhile

_STATISTICS = {"Sum": sum, "Maximum": max}
_COMPARISONS = {"GreaterThanOrEqualToThreshold": operator.ge, "LessThanThreshold": operator.lt}
_BY_STATUS = {"FAILED": "ExecutionsFailed", "ABORTED": "ExecutionsAborted", "TIMED_OUT": "ExecutionsTimedOut"}


class Metrics:
    """Stands in for the functions' log, and keeps the metrics in it at the simulator's time."""

    def __init__(self, clock):
        self._clock, self._points = clock, defaultdict(list)

    def write(self, text):
        line = json.loads(text) if '"_aws"' in text else {}
        for group in line.get("_aws", {}).get("CloudWatchMetrics", ()):
            for metric in group["Metrics"]:
                self.put(group["Namespace"], metric["Name"], *line[metric["Name"]])

    def flush(self):
        pass

    def put(self, namespace, name, value=1):
        self._points[namespace, name].append((self._clock.now().timestamp(), value))

    def count_end(self, status):
        if status in _BY_STATUS:
            self.put("AWS/States", _BY_STATUS[status])

    def in_period(self, alarm, periods_ago):
        end = self._clock.now().timestamp() - periods_ago * alarm["Period"]
        newest_first = reversed(self._points[alarm["Namespace"], alarm["MetricName"]])
        since = takewhile(lambda point: point[0] >= end - alarm["Period"], newest_first)
        return [value for at, value in since if at <= end]


class Alarm:
    """CloudWatch's rule for one metric, on periods that end at the moment of asking."""

    def __init__(self, name, properties, metrics):
        self.name, self._alarm, self._metrics = name, properties, metrics
        self._is_on = False

    def fires(self):
        """Whether it enters ALARM now."""
        was_on = self._is_on
        self._is_on = all(map(self._breaches, range(self._alarm["EvaluationPeriods"])))
        return self._is_on and not was_on

    def _breaches(self, periods_ago):
        alarm = self._alarm
        if values := self._metrics.in_period(alarm, periods_ago):
            value = _STATISTICS[alarm["Statistic"]](values)
            return _COMPARISONS[alarm["ComparisonOperator"]](value, alarm["Threshold"])
        return {"breaching": True, "notBreaching": False, "ignore": self._is_on}[alarm["TreatMissingData"]]


def alarms_in(template, metrics):
    return [
        Alarm(name.removeprefix("TeardownAlarms")[:-8], resource["Properties"], metrics)
        for name, resource in template["Resources"].items()
        if resource["Type"] == "AWS::CloudWatch::Alarm"
    ]
