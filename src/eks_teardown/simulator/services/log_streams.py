"""What a log group holds. Its size and its last event's time are told late, as in AWS."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from ..cloud import Json, Region, Thing

# AWS's reference gives the first as "typically less than an hour". It says nothing of the second.
LAST_EVENT_LAG = timedelta(hours=1)
SIZE_LAG = timedelta(hours=12)
BYTES_A_SECOND = 2_000


@dataclass
class Stream:
    """Events at an even rate, until `last` or for as long as `writer` stands."""

    name: str
    created: datetime
    first: datetime
    last: datetime | None = None
    writer: Thing | None = None
    rate: float = BYTES_A_SECOND

    def last_by(self, moment: datetime) -> datetime:
        end = self.last or (self.writer.gone_at if self.writer else None) or moment
        return max(self.first, min(end, moment))


def streams_in(group: Thing) -> list[Stream]:
    streams: list[Stream] = group.memory.setdefault("streams", [])
    return streams


def start_writing(aws: Region, group: Thing, writer: Thing) -> None:
    streams_in(group).append(Stream(_stream_name(writer), aws.now(), aws.now(), writer=writer))


def write_last_lines(aws: Region, group: Thing, writer: Thing) -> None:
    """A writer that has gone delivers its last minute, to the stream that it had if that is still there."""
    if writer.gone_at and not any(stream.writer is writer for stream in streams_in(group)):
        first = writer.gone_at - timedelta(minutes=1)
        streams_in(group).append(Stream(_stream_name(writer), aws.now(), first, writer=writer))


def stored_bytes(aws: Region, group: Thing) -> int:
    counted, days = aws.now() - SIZE_LAG, group.data.get("retentionInDays")
    total = 0.0
    for stream in (stream for stream in streams_in(group) if stream.created <= counted):
        oldest = max(stream.first, counted - timedelta(days=days)) if days else stream.first
        total += max((stream.last_by(counted) - oldest).total_seconds(), 0) * stream.rate
    return round(total)


def shown(aws: Region, group: Thing, stream: Stream) -> Json:
    """A stream stays listed, with its times, after its events have expired."""
    told = aws.now() - LAST_EVENT_LAG
    last = stream.last_by(told) if stream.created <= told else stream.first
    return {
        "logStreamName": stream.name,
        "arn": f"{group.arn}:log-stream:{stream.name}",
        "creationTime": milliseconds(stream.created),
        "firstEventTimestamp": milliseconds(stream.first),
        "lastEventTimestamp": milliseconds(last),
        "lastIngestionTime": milliseconds(max(last, stream.created)),
        "storedBytes": 0,
    }


def last_events(aws: Region, group: Thing) -> list[Json]:
    """A search finds these at once."""
    return [
        {"logStreamName": one.name, "timestamp": milliseconds(one.last_by(aws.now())), "message": "-"}
        for one in streams_in(group)
    ]


def milliseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


def _stream_name(writer: Thing) -> str:
    stem = "kube-apiserver" if writer.kind == "eks:cluster" else writer.id
    return f"{stem}-{milliseconds(writer.made_at):032x}"
