"""The one place that builds every service and connects them."""

import shutil
import sqlite3
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from handoff_review import places
from handoff_review.agents.shared import unknown_shapes
from handoff_review.changes.service import Timelines
from handoff_review.commands.application import Application
from handoff_review.hook.spool import Spool
from handoff_review.items.repository import BatchRepository
from handoff_review.items.services import ItemServices
from handoff_review.items.waiting_calls import WaitingCalls
from handoff_review.journal.backfill import Backfill
from handoff_review.journal.collect_facts import FactCollector
from handoff_review.journal.repository import JournalRepository
from handoff_review.journal.services import JournalServices
from handoff_review.journal.summarizer import Summarizer
from handoff_review.journal.writer import JournalWriter
from handoff_review.lab.service import Labs
from handoff_review.records.collector import RecordCollector
from handoff_review.records.services import RecordServices
from handoff_review.reviews.automation.author_replies import AuthorReplies
from handoff_review.reviews.automation.follow_task import FollowTask
from handoff_review.reviews.automation.loop import Loop
from handoff_review.reviews.automation.pruning import Pruning
from handoff_review.reviews.automation.start_on import StartOn
from handoff_review.reviews.pipeline.author_tests import AuthorTests
from handoff_review.reviews.pipeline.build_brief import BriefBuilder
from handoff_review.reviews.pipeline.prover import Prover
from handoff_review.reviews.pipeline.review_labs import ReviewLabs
from handoff_review.reviews.pipeline.reviewer_session import ReviewerSessions
from handoff_review.reviews.pipeline.reviewer_watcher import ReviewerWatcher
from handoff_review.reviews.pipeline.runner import Runner
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.reviews.scope.coverage import Coverage
from handoff_review.reviews.scope.other_work import OtherWork
from handoff_review.reviews.scope.subject import Subjects
from handoff_review.reviews.scope.target import TargetChanges
from handoff_review.reviews.scope.unreviewed import UnreviewedWork
from handoff_review.reviews.storage.corrections import CorrectionStore
from handoff_review.reviews.storage.migration import migrate
from handoff_review.runtime.background import BackgroundTasks
from handoff_review.runtime.event_bus import EventBus, Update
from handoff_review.runtime.faults import log_fault
from handoff_review.sessions.intake import Intake
from handoff_review.sessions.notifier import Notifier
from handoff_review.sessions.outbox import Outbox
from handoff_review.sessions.repository import SessionRepository
from handoff_review.sessions.reviewer_launcher import ReviewerLauncher
from handoff_review.sessions.tasks import TaskJoiner
from handoff_review.store.config import ConfigFile
from handoff_review.store.database import is_damage
from handoff_review.store.documents import Documents
from handoff_review.store.salvage import replace_damaged_store
from handoff_review.store.schema import open_store
from handoff_review.views.editor.cache import ViewCache
from handoff_review.views.editor.marks import SavedMarks
from handoff_review.views.editor.services import EditorServices, Pin
from handoff_review.views.editor.viewed import ViewedFiles
from handoff_review.views.reviews import for_journal
from handoff_review.views.reviews.agent_notices import AgentNotices

_Action = Callable[[], Awaitable[None]]


@dataclass(frozen=True)
class Wiring:
    app: Application
    spool: Spool
    database: sqlite3.Connection
    is_working: Callable[[], bool]  # true keeps the hub from exiting or restarting
    on_tick: list[_Action]  # every few seconds, so each must be near free when it has nothing to do
    on_close: list[_Action]

    async def tick(self) -> None:
        await _run_all(self.on_tick)

    async def close(self) -> None:
        await _run_all(self.on_close)
        self.database.close()
        _remove_editors_files()


async def _run_all(actions: list[_Action]) -> None:
    for action in actions:
        with log_fault(action.__qualname__):
            await action()


def _remove_editors_files() -> None:
    shutil.rmtree(places.editors_folder(), ignore_errors=True)


def build() -> Wiring:
    _remove_editors_files()  # what a hub that was killed left behind
    folder = Path(places.state_folder())
    database = open_store(folder)
    try:
        return _wire(folder, database)
    except sqlite3.DatabaseError as error:
        # The services read their tables as they start, which shows damage that opening doesn't.
        if not is_damage(error):
            raise
    database.close()
    replace_damaged_store(folder)
    return _wire(folder, open_store(folder))


def _wire(folder: Path, database: sqlite3.Connection) -> Wiring:
    config, events, tasks = ConfigFile(Path(places.config_file())), EventBus(), BackgroundTasks()
    sessions = SessionRepository(database)
    timelines = Timelines(
        folder / "timelines", lambda workspace: events.publish(Update("reviews", workspace)), sessions.move
    )
    sessions.stored.all()  # Nearly every command needs them, so damage to them is repaired before the first.
    outbox = Outbox(database, sessions, config, events, tasks)
    notifier = Notifier(sessions)
    labs = Labs(Path(places.labs_folder()), timelines, config)
    launcher = ReviewerLauncher(folder, sessions, timelines, config)

    migrate(database)
    review_repo = ReviewRepository(database, sessions, outbox, events)
    corrections = CorrectionStore(database)
    coverage = Coverage(review_repo.coverage, review_repo.texts, timelines)
    targets = TargetChanges(corrections, sessions, timelines)
    unreviewed = UnreviewedWork(review_repo, targets, coverage, timelines)
    subjects = Subjects(review_repo, targets, unreviewed, sessions, timelines)
    review_labs = ReviewLabs(review_repo.texts, labs, timelines)
    other_work = OtherWork(targets, unreviewed, sessions, timelines)
    briefs = BriefBuilder(review_repo, targets, other_work, sessions, timelines, config, review_labs)
    reviewer_sessions = ReviewerSessions(
        review_repo, sessions, launcher, timelines, config, folder, review_labs
    )
    prover = Prover(review_repo, review_labs, sessions, timelines, events, tasks)
    author_tests = AuthorTests(reviewer_sessions)
    runner = Runner(review_repo, unreviewed, briefs, reviewer_sessions, prover, author_tests, events, tasks)
    watcher = ReviewerWatcher(review_repo, runner, timelines)
    cache = ViewCache(review_repo, unreviewed, subjects, sessions, timelines, events)
    saved_marks = SavedMarks(review_repo.texts, cache)
    reviews = EditorServices(
        review_repo,
        corrections,
        coverage,
        unreviewed,
        subjects,
        other_work,
        briefs,
        reviewer_sessions,
        runner,
        watcher,
        sessions,
        outbox,
        timelines,
        config,
        events,
        review_labs,
        prover,
        cache,
        saved_marks,
        Documents(database, "pins", Pin),
        ViewedFiles(database, cache, events),
    )
    loop, start_on, pruning = Loop(reviews, tasks), StartOn(reviews, notifier, tasks), Pruning(reviews, tasks)

    batches = BatchRepository(database, sessions, timelines, events)
    waiting_calls = WaitingCalls(batches, sessions, outbox, notifier, timelines, events, tasks)
    items = ItemServices(batches, waiting_calls, sessions, outbox, timelines)

    journals = JournalRepository(database, folder, sessions, timelines, config, events)
    facts = FactCollector(journals, sessions, timelines, partial(for_journal.describe_review, reviews))
    summarizer = Summarizer(database, sessions, launcher, config)
    writer = JournalWriter(database, journals, facts, summarizer, sessions, config, events, tasks)
    backfill = Backfill(journals, sessions, timelines, config, events, tasks)
    journal = JournalServices(journals, writer, summarizer, backfill, sessions, timelines, config)

    records = RecordServices(RecordCollector(events), sessions, timelines)

    follow = FollowTask(reviews)
    joiner = TaskJoiner(sessions, [batches.wait_in_task, follow.is_unfinished], follow.has_review)

    # Who hears an agent's event, in this order.
    listeners = [
        outbox.on_arrival,  # first, so that the others know which messages have arrived
        follow.on_arrival,  # so that the others find a review at its task's current session
        AuthorReplies(review_repo, outbox).on_arrival,  # before the loop builds a revision's brief
        prover.on_arrival,
        loop.on_arrival,
        start_on.on_arrival,
        waiting_calls.on_arrival,
        writer.give_journal,  # after the outbox, since feedback has first claim on a hook's answer
        writer.note_progress,
        records.collector.on_arrival,
        notifier.on_arrival,
    ]
    intake = Intake(sessions, timelines, events, tasks, joiner, listeners)

    # Who hears that something stored has changed, in this order. Connected clients come last.
    events.subscribe(cache.on_update)  # first, so that nobody reads a stale answer
    events.subscribe(prover.on_update)
    events.subscribe(loop.on_update)
    events.subscribe(start_on.on_update)
    events.subscribe(AgentNotices(reviews, notifier, tasks).on_update)
    events.subscribe(waiting_calls.on_update)
    events.subscribe(partial(for_journal.report_author, review_repo, writer.note_review))

    async def follow_config() -> None:
        if config.has_changed():
            events.publish(Update("config"))

    # What the last hub left. The loop goes first, so that its unsent feedback is withdrawn and not sent.
    prover.stop_interrupted()
    loop.stop_all()
    runner.fail_interrupted()
    outbox.resume()

    app = Application(
        reviews, items, journal, records, sessions, intake, notifier, timelines, config, events, tasks, folder
    )
    spool = Spool(intake)
    return Wiring(
        app,
        spool,
        database,
        is_working=lambda: (
            runner.working or prover.working or loop.working or writer.working or backfill.working
        ),
        on_tick=[
            spool.drain,
            intake.tick,
            timelines.tick,
            outbox.tick,
            runner.tick,
            watcher.tick,
            pruning.tick,
            waiting_calls.tick,
            writer.tick,
            labs.tick,
            unknown_shapes.save,
            follow_config,
        ],
        on_close=[
            writer.close,
            loop.close,
            runner.close,
            tasks.close,
            labs.close,
            timelines.close,
            unknown_shapes.save,
        ],
    )
