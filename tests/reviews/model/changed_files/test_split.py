import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handoff_review.reviews.model.changed_files.order import related_files
from handoff_review.reviews.model.changed_files.split import Size, place_new_files, split

LIMIT = Size(1500, 150_000)


def sized(lines):
    return {path: Size(count, 40 * count) for path, count in lines.items()}


@pytest.mark.parametrize(
    ("source", "test"),
    [
        ("src/shop/cart.py", "tests/test_cart.py"),
        ("src/shop/__init__.py", "tests/test_shop.py"),
        ("pkg/cart/cart.go", "pkg/cart/cart_test.go"),
        ("web/Cart.tsx", "web/__tests__/Cart.tsx"),
        ("web/cart-row.ts", "web/cartRow.spec.ts"),
        ("web/cart/index.js", "test/cart.test.js"),
        ("src/main/java/shop/Cart.java", "src/test/java/shop/CartTest.java"),
        ("lib/cart.rb", "spec/cart_spec.rb"),
        ("src/cart.rs", "tests/cart.rs"),
    ],
)
def test_a_file_is_followed_by_its_test(source, test):
    groups = related_files(["a.txt", test, "src/latest.py", "zz/contest.py", source])
    assert [source, test] in groups
    assert len(groups) == 4


@pytest.mark.parametrize("others", [0, 30])
def test_files_of_one_name_get_the_test_from_their_own_folder(others):
    folders = ["cart", "orders", *(f"other{n}" for n in range(others))]
    groups = related_files(
        [path for f in folders for path in (f"app/{f}/model.py", f"tests/{f}/test_model.py")]
    )
    assert groups == [[f"app/{f}/model.py", f"tests/{f}/test_model.py"] for f in sorted(folders)]


def test_a_test_of_no_changed_file_follows_its_folder_or_comes_last():
    paths = ["app/cart/a.py", "app/cart/b.py", "web/c.py", "tests/cart/test_c.py", "tests/test_all.py"]
    assert [group[0] for group in related_files(paths)] == [*paths[:2], paths[3], paths[2], paths[4]]


def test_a_change_within_the_limit_is_one_part():
    assert split(sized({"a.py": 700, "b.py": 800}), LIMIT, 4) == [["a.py", "b.py"]]
    assert split(sized({"a.py": 700, "b.py": 801}), LIMIT, 4) == [["a.py"], ["b.py"]]
    assert split(sized({"a.py": 9000}), LIMIT, 4) == [["a.py"]]
    assert split({}, LIMIT, 4) == [[]]


def test_parts_end_at_folders_where_sizes_allow():
    lines = {f"{folder}/f{n:02}.py": 100 for folder, count in (("a", 13), ("b", 11)) for n in range(count)}
    assert [{path[0] for path in part} for part in split(sized(lines), LIMIT, 4)] == [{"a"}, {"b"}]


def test_small_files_around_a_huge_one_share_a_part():
    parts = split(sized({"a.py": 10, "m.py": 2900, "z.py": 10}), LIMIT, 4)
    assert parts == [["a.py", "z.py"], ["m.py"]]


def test_long_lines_get_more_parts_so_that_each_diff_fits():
    sizes = {f"f{n}.py": Size(600, 90_000) for n in range(3)}
    assert split(sizes, LIMIT, 4) == [[path] for path in sizes]


@settings(max_examples=60, deadline=None)
@given(st.lists(st.integers(1, 900), min_size=1, max_size=60), st.integers(1, 6), st.booleans())
def test_every_file_is_in_one_part_whatever_the_order_given(counts, most, exactly):
    lines = {f"src/d{n % 7}/f{n}.py": count for n, count in enumerate(counts)}
    lines |= {f"tests/test_f{n}.py": count for n, count in enumerate(counts) if n % 3 == 0}
    parts = split(sized(lines), LIMIT, most, exactly=exactly)
    assert sorted(path for part in parts for path in part) == sorted(lines)
    assert all(parts)
    assert len(parts) == min(most, len(counts)) if exactly else len(parts) <= most
    shuffled = dict(random.Random(0).sample(list(lines.items()), len(lines)))
    assert split(sized(shuffled), LIMIT, most, exactly=exactly) == parts
    for part in parts:
        assert all(any(path.endswith(f"/{test[11:]}") for path in part) for test in part if "test_" in test)
    largest = max(sum(lines[path] for path in part) for part in parts)
    assert largest <= 1.2 * sum(lines.values()) / len(parts) + 2 * max(counts)


def test_new_files_join_the_nearest_part():
    known = {"app/cart/a.py": 1, "app/orders/b.py": 2, "web/c.ts": 3}
    expected = {"app/cart/z.py": 1, "app/orders/a.py": 2, "tests/test_b.py": 2, "web/deep/d.ts": 3}
    assert place_new_files(known, 3, sized(dict.fromkeys(expected, 5)), LIMIT, 4) == expected


def test_a_large_addition_gets_new_parts_while_there_is_room():
    new = sized({"b.py": 1000, "c.py": 1000})
    assert place_new_files({"a.py": 1}, 1, new, LIMIT, 4) == {"b.py": 2, "c.py": 3}
    assert place_new_files({"a.py": 1}, 1, new, LIMIT, 1) == {"b.py": 1, "c.py": 1}
