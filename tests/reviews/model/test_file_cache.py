from operator import itemgetter

from handoff_review.reviews.model.file_cache import ENTRIES_PER_FILE, FileCache


def test_rewriting_one_file_keeps_its_newest_entries_and_displaces_no_other_file():
    cache = FileCache(1000, len, itemgetter(0))
    cache["quiet.py", 0] = "result"
    for version in range(500):
        cache["busy.py", version] = "result"
    newest = [("busy.py", version) for version in range(500 - ENTRIES_PER_FILE, 500)]
    assert list(cache) == [("quiet.py", 0), *newest]


def test_entries_that_made_room_for_others_no_longer_count_against_their_file():
    cache = FileCache(10, len, itemgetter(0))
    for version in range(3 * ENTRIES_PER_FILE):
        cache["a.py", version] = cache["b.py", version] = "12345"
    assert list(cache) == [("a.py", version), ("b.py", version)]
