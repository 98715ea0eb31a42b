"""One day of a shop assistant as native records. The date is the seed."""

from datetime import date, datetime
from random import Random

from .conversations import BlockedMessage, Conversation
from .jobs import JOBS_A_DAY, Job
from .scenes import Record, Scene
from .story import Story


def marker(day: date) -> str:
    """The id of a violation that each day has once it is over."""
    return f"x-{day:%y%m%d}-last"


def records_of(story: Story, day: date, now: datetime) -> list[Record]:
    """Of what is over by now. A later call gives the same records, and perhaps more."""
    random = Random(day.toordinal())
    scenes: list[Scene] = []
    scenes += [BlockedMessage(story, day, number) for number in range(random.randint(2, 5))]
    scenes += [Conversation(story, day, number) for number in range(random.randint(28, 36))]
    scenes += [Job(story, day, number) for number in range(JOBS_A_DAY)]
    marker_scene, *scenes = scenes
    records = []
    if day < now.date():
        [violation] = marker_scene.records
        records.append(violation | {"id": marker(day)})
    for scene in scenes:
        if day < now.date() or scene.clock <= now:
            records += scene.records
    return records
